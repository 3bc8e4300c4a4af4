/** A list of checkboxes: tick them all, tick a range with Shift, and count the ticked ones. */

const form = document.querySelector("[data-ticks]");
const inputs = [...(form?.querySelectorAll("input") ?? [])];
const boxes = inputs.filter(({ name }) => name === "ids");
const all = inputs.find(({ dataset }) => "tickAll" in dataset);
let last = -1;

function showCount() {
  const ticked = boxes.filter(({ checked }) => checked).length;
  for (const count of form?.querySelectorAll("[data-tick-count]") ?? []) {
    count.textContent = String(ticked);
  }
  for (const button of form?.querySelectorAll("button") ?? []) button.disabled = !ticked;
  if (!all) return;
  all.checked = ticked > 0 && ticked === boxes.length;
  all.indeterminate = ticked > 0 && ticked < boxes.length;
}

for (const [index, box] of boxes.entries()) {
  box.addEventListener("click", ({ shiftKey }) => {
    if (shiftKey && last >= 0) {
      const range = boxes.slice(Math.min(last, index), Math.max(last, index) + 1);
      for (const other of range) other.checked = box.checked;
    }
    last = index;
    showCount();
  });
}
all?.addEventListener("change", () => {
  for (const box of boxes) box.checked = all.checked;
  showCount();
});
addEventListener("pageshow", showCount);
showCount();
