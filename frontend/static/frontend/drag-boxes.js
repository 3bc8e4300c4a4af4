/** A drag over the image adds a line to the `boxes` field or replaces `box`. Each line is drawn. */

const svg = /** @type {SVGSVGElement} */ (document.querySelector(".canvas > svg"));
const field = /** @type {HTMLTextAreaElement | HTMLInputElement} */ (
  document.querySelector("[name=boxes], [name=box]") ?? document.createElement("input")
);
const takesMany = field.name === "boxes";
const drawn = svg.appendChild(document.createElementNS(svg.namespaceURI, "g"));
const { width, height } = svg.viewBox.baseVal;

function draw() {
  const boxes = field.value.split("\n").map((line) => line.match(/[\d.]+/g)?.map(Number) ?? []);
  drawn.replaceChildren();
  for (const [left = 0, top = 0, right = 0, bottom = 0] of boxes) {
    if (!(left < right && top < bottom)) continue;
    const path = document.createElementNS(svg.namespaceURI, "path");
    path.setAttribute("d", `M${left} ${top}H${right}V${bottom}H${left}z`);
    drawn.append(path);
  }
}

/** Return the image pixel nearest to the pointer. @param {PointerEvent} event */
function pixelAt({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM()?.inverse());
  return { x: Math.min(Math.max(x, 0), width), y: Math.min(Math.max(y, 0), height) };
}

svg.classList.add(takesMany ? "blacking" : "outlining");
svg.onpointerdown = (down) => {
  const [from, before] = [pixelAt(down), takesMany ? field.value.trim() : ""];
  down.preventDefault();
  svg.setPointerCapture(down.pointerId);
  svg.onpointermove = (move) => {
    const to = pixelAt(move);
    const near = [Math.min(from.x, to.x), Math.min(from.y, to.y)].map(Math.floor);
    const far = [Math.max(from.x, to.x), Math.max(from.y, to.y)].map(Math.ceil);
    field.value = `${before}\n${[...near, ...far].join(", ")}`.trim();
    draw();
  };
};
svg.addEventListener("lostpointercapture", () => {
  svg.onpointermove = null;
});
field.oninput = draw;
draw();
