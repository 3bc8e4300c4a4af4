/** The upload form: collects chosen, dropped and pasted files with their paths, up to a limit. */

const form = /** @type {HTMLFormElement} */ (document.getElementById("upload"));
const zone = /** @type {HTMLElement} */ (form.querySelector(".drop-zone"));
const output = /** @type {HTMLOutputElement} */ (form.querySelector("output"));
const clear = /** @type {HTMLElement} */ (form.querySelector("[data-clear]"));
const limit = Number(output.dataset.most);

/**
 * The files by path. Each selection adds to it, so a manifest can follow a zip.
 * @type {Map<string, File>}
 */
const chosen = new Map();
let foldersBeingRead = 0;

function showChoice() {
  const tooMany = chosen.size > limit;
  const { tooMany: refusal = "", chosen: label } = output.dataset;
  output.value = tooMany ? refusal : `${label} ${chosen.size}`;
  output.classList.toggle("bad", tooMany);
  clear.hidden = !chosen.size;
}

/** Add a dropped file, or everything in a dropped folder.
 * @param {FileSystemEntry} entry @param {Map<string, File>} files */
async function collect(entry, files) {
  if (files.size > limit) return;
  if (entry.isFile) {
    const file = /** @type {FileSystemFileEntry} */ (entry);
    files.set(entry.fullPath.slice(1), await new Promise((ok, fail) => file.file(ok, fail)));
    return;
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  // Each call returns a batch of the folder's entries, and an empty one at the end.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const children = await new Promise((ok, fail) => reader.readEntries(ok, fail));
    if (!children.length) return;
    for (const child of children) await collect(child, files);
  }
}

/** @param {DataTransfer} dropped */
async function addDropped(dropped) {
  // The browser empties `dropped` as soon as the event is over, so read it before any await.
  const items = [...dropped.items].map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
  /** @type {Map<string, File>} */
  const files = new Map();
  foldersBeingRead++;
  try {
    for (const item of items) {
      if (item instanceof File) files.set(item.name, item);
      else if (item) await collect(item, files);
    }
    for (const [path, file] of files) chosen.set(path, file);
    showChoice();
  } catch {
    output.value = output.dataset.unreadable ?? "";
    output.classList.add("bad");
  } finally {
    foldersBeingRead--;
  }
}

/** @param {DragEvent} event */
const hasFiles = (event) => event.dataTransfer?.types.includes("Files");

/** A browser can give every pasted picture, and every photo, the same name. @param {File} file */
const uniqueName = (file) => `${Date.now()}-${chosen.size + 1}-${file.name}`;

/** @param {HTMLInputElement} input */
function addChosen(input) {
  for (const file of input.files ?? []) {
    const path = input.hasAttribute("capture") ? uniqueName(file) : file.webkitRelativePath;
    chosen.set(path || file.name, file);
  }
  input.value = "";
  showChoice();
}

for (const input of zone.querySelectorAll("input")) {
  input.addEventListener("change", () => addChosen(input));
  if (input.files?.length) addChosen(input); // Chosen before this script ran.
}
clear.addEventListener("click", () => {
  chosen.clear();
  showChoice();
});

// The whole page accepts drops, or the browser would navigate to the dropped file.
document.addEventListener("dragleave", () => zone.classList.remove("over"));
document.addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  zone.classList.add("over");
});
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer || !hasFiles(event)) return;
  event.preventDefault();
  zone.classList.remove("over");
  addDropped(event.dataTransfer);
});

document.addEventListener("paste", (event) => {
  const pasted = [...(event.clipboardData?.files ?? [])];
  if (!pasted.length) return;
  event.preventDefault();
  for (const file of pasted) chosen.set(uniqueName(file), file);
  showChoice();
});

form.addEventListener("submit", (event) => {
  if (chosen.size > limit || foldersBeingRead) event.preventDefault();
  else output.value = output.dataset.sending ?? "";
});

form.addEventListener("formdata", ({ formData }) => {
  formData.delete("files");
  for (const [path, file] of chosen) {
    formData.append("files", file);
    formData.append("paths", path);
  }
});
