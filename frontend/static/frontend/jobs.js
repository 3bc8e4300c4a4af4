/** Reloads the page when one of its jobs ends, unless that would lose input or cancel an upload. */

let inUse = false;

for (const type of ["input", "change", "drop", "paste", "submit"]) {
  document.addEventListener(type, () => {
    inUse = true;
  });
}
addEventListener("beforeunload", () => {
  inUse = true;
});

document.addEventListener("job-finished", () => {
  if (!inUse) location.replace(location.pathname + location.search);
});
