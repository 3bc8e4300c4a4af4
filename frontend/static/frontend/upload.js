/** An upload: dropped and pasted files, a chosen folder's paths, and the limit on their number. */

const form = /** @type {HTMLFormElement} */ (document.getElementById("upload"));
const zone = /** @type {HTMLElement} */ (form.querySelector(".drop-zone"));
const output = /** @type {HTMLOutputElement} */ (form.querySelector("output"));
const pickers = [...zone.querySelectorAll("input")];

const chosen = () => pickers.flatMap((picker) => [...(picker.files ?? [])]);
const tooMany = () => chosen().length > Number(output.dataset.most);

function showChoice() {
  const { tooMany: refusal = "", chosen: label } = output.dataset;
  output.value = tooMany() ? refusal : `${label} ${chosen().length}`;
  output.classList.toggle("bad", tooMany());
}

zone.addEventListener("change", showChoice);
zone.addEventListener("dragleave", () => zone.classList.remove("over"));
zone.addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("over");
});
zone.addEventListener("drop", (event) => {
  event.preventDefault();
  zone.classList.remove("over");
  const [files] = pickers;
  if (files && event.dataTransfer) files.files = event.dataTransfer.files;
  showChoice();
});

document.addEventListener("paste", (event) => {
  const [picker] = pickers;
  const pasted = [...(event.clipboardData?.files ?? [])];
  if (!picker || !pasted.length) return;
  event.preventDefault();
  const all = new DataTransfer();
  for (const file of picker.files ?? []) all.items.add(file);
  // A browser gives every pasted picture the same name.
  for (const file of pasted) {
    const name = `${Date.now()}-${all.items.length + 1}-${file.name}`;
    all.items.add(new File([file], name, { type: file.type }));
  }
  picker.files = all.files;
  showChoice();
});

form.addEventListener("submit", (event) => {
  if (tooMany()) event.preventDefault();
  else output.value = output.dataset.sending ?? "";
});

// An image's name is relative to the chosen folder, as it is for `twinread import images`. A folder
// of answers keeps its own name, which may be its annotator's.
form.addEventListener("formdata", ({ formData }) => {
  for (const file of chosen()) {
    const path = file.webkitRelativePath;
    const kept = "keepsFolder" in form.dataset ? path : path.replace(/^[^/]*\//, "");
    formData.append("paths", kept || file.name);
  }
});
