/** Saves a form's input in sessionStorage, so that it survives a reload or signing in again. */

const form = /** @type {HTMLFormElement} */ (document.querySelector("form[data-draft]"));
const notice = /** @type {HTMLElement} */ (form.querySelector("[data-draft-notice]"));
const key = `draft ${form.dataset.draft} ${location.pathname}${location.search}`;
const submittedKey = `submitted ${key}`;

/** @typedef {HTMLInputElement | HTMLTextAreaElement} Field */

function fields() {
  const all = /** @type {Field[]} */ ([...form.querySelectorAll("input, textarea")]);
  return all.filter((field) => field.name !== "csrfmiddlewaretoken" && field.type !== "file");
}

/** @param {Field} field */
function read(field) {
  return field instanceof HTMLInputElement && field.type === "checkbox"
    ? String(field.checked)
    : field.value;
}

/** @param {Field} field @param {string} value */
function write(field, value) {
  if (field instanceof HTMLInputElement && field.type === "checkbox") {
    field.checked = value === "true";
  } else field.value = value;
}

function save() {
  const values = Object.fromEntries(fields().map((field) => [field.name, read(field)]));
  sessionStorage.setItem(key, JSON.stringify(values));
}

/** @param {Record<string, string>} values */
function restore(values) {
  if (values["form-INITIAL_FORMS"] !== form["form-INITIAL_FORMS"]?.value) return;
  const addRow = /** @type {HTMLElement | null} */ (form.querySelector("[data-add-row]"));
  const added = Number(values["form-TOTAL_FORMS"]) - Number(form["form-TOTAL_FORMS"]?.value);
  for (let row = 0; row < added; row++) addRow?.click();
  /** @param {Field} field */
  const differs = (field) => (values[field.name] ?? read(field)).trim() !== read(field).trim();
  // A draft that has been saved equals the page, except for hidden fields such as its version.
  if (!fields().some((field) => field.type !== "hidden" && differs(field))) {
    sessionStorage.removeItem(key);
    return;
  }
  for (const field of fields()) write(field, values[field.name] ?? read(field));
  notice.hidden = false;
}

const stored = sessionStorage.getItem(key);
const wasSaved = sessionStorage.getItem(submittedKey) && document.querySelector(".notice.success");
sessionStorage.removeItem(submittedKey);
// A form that the server rejected already shows what was typed, with newer hidden values.
if ("sent" in form.dataset) save();
// The server may add to what it saves, as it adds an uploaded picture to the guidelines.
else if (wasSaved) sessionStorage.removeItem(key);
else if (stored) restore(JSON.parse(stored));

form.addEventListener("input", save);
form.addEventListener("submit", () => sessionStorage.setItem(submittedKey, "true"));
notice.querySelector("button")?.addEventListener("click", () => {
  sessionStorage.removeItem(key);
  location.replace(location.href);
});
