/** A cache of decoded pictures: the one on screen and those that come next. */

/** @import { Item } from "../types.js" */

/** @typedef {ImageBitmap[]} Picture Mipmaps: full size, half size, and so on. */

const decoder = new Worker(new URL("decode-worker.js", import.meta.url), { type: "module" });

/** @type {Map<string, Promise<Picture | null>>} */
const pictures = new Map();

/**
 * Return an item's picture, or null if it fails to load. Failures are not cached.
 * @param {Item} item
 */
export function getPicture({ image_url: url }) {
  const picture = pictures.get(url) ?? load(url);
  pictures.set(url, picture);
  return picture;
}

/**
 * Preload these items' pictures and free the rest: 50 megapixels take 270 MB.
 * @param {Item[]} items
 */
export function preloadPictures(items) {
  for (const [url, picture] of pictures) {
    if (items.some((item) => item.image_url === url)) continue;
    pictures.delete(url);
    picture.then((levels) => {
      for (const level of levels ?? []) level.close();
    });
  }
  items.forEach(getPicture);
}

/** @param {string} url @returns {Promise<Picture | null>} */
async function load(url) {
  const blob = await fetch(url)
    .then((response) => (response.ok ? response.blob() : null))
    .catch(() => null);
  const picture = await new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => resolve(data);
    decoder.postMessage(blob, [port2]);
  });
  if (!picture) pictures.delete(url);
  return picture;
}
