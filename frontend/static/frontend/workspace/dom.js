/** DOM helpers, and the configuration that the server puts in the page. */

/** @import { Config } from "./types.js" */

/**
 * Create an element. String children become text, never HTML.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<Omit<HTMLElementTagNameMap[Tag], "autocomplete">> & {autocomplete?: "off"}} [properties]
 * @param {(Node | string)[]} children
 */
export function h(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Create an SVG element.
 * @param {string} tag @param {Record<string, string>} attributes @param {Node[]} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Create a button that triggers a keyboard shortcut. @param {string} key @param {string} title */
export function keyButton(key, title, className = "") {
  const button = h("button", { className }, title, h("kbd", {}, key.replace("Shift+", "⇧")));
  button.dataset.key = key;
  return button;
}

/**
 * Return the id shown for an image. Its file name could reveal the answer.
 * @param {{id: string}} item
 */
export const shortId = ({ id }) => id.slice(0, 8);

/** @param {string} id The template must have this element. */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const dialogById = (id) => /** @type {HTMLDialogElement} */ (byId(id));

/** Load a stage's stylesheet. @param {string} name */
export function addStyles(name) {
  const { href } = new URL(`stages/${name}.css`, import.meta.url);
  document.head.append(h("link", { rel: "stylesheet", href }));
}

export function blurField() {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}

/** @type {Config} */
export const config = JSON.parse(byId("config").textContent);
