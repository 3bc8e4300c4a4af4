/** Comparing and hashing JSON values. */

/**
 * Return JSON that is the same for equal values, whatever the order of their keys.
 * @param {unknown} value
 */
export const canonicalJson = (value) =>
  JSON.stringify(value ?? null, (_, inner) =>
    inner?.constructor === Object
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
      : inner,
  );

/**
 * Return a key that is equal for lists with the same values in any order.
 * @param {unknown[]} values
 */
export const unorderedKey = (values) => values.map(canonicalJson).sort().join();

/** Return a number that is the same for equal values (32-bit FNV-1a). @param {unknown} value */
export function hashOf(value) {
  const text = canonicalJson(value);
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash;
}
