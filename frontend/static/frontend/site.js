/** Scripts for ordinary pages: buttons with a data attribute, and a guard against double posts. */

import { fitTables } from "./tables.js";

const YEAR = 365 * 24 * 60 * 60;

/** @type {Record<string, (button: HTMLElement) => void>} */
const actions = {
  switchTheme() {
    const root = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
    // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS.
    document.cookie = `theme=${root.dataset.theme}; path=/; max-age=${YEAR}; samesite=lax`;
  },

  async copy(button) {
    const source = button.previousElementSibling;
    if (!source) return;
    getSelection()?.selectAllChildren(source);
    // Without HTTPS there is no clipboard API, so the text is only selected.
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(source.textContent ?? "");
    button.textContent = button.dataset.copied ?? "";
  },

  /** Add a row to the Django formset in the button's form. */
  addRow(button) {
    const form = button.closest("form");
    const template = form?.querySelector("template");
    const total = form?.querySelector("[name$=TOTAL_FORMS]");
    if (!template || !(total instanceof HTMLInputElement)) return;
    const row = document.importNode(template.content, true);
    for (const field of row.querySelectorAll("input, textarea")) {
      for (const name of ["name", "id"]) {
        field.setAttribute(
          name,
          field.getAttribute(name)?.replace("__prefix__", total.value) ?? "",
        );
      }
    }
    const first = row.querySelector("input[type=text]");
    total.value = String(Number(total.value) + 1);
    template.before(row);
    fitTables();
    if (first instanceof HTMLElement) first.focus();
  },
};

document.addEventListener("click", ({ target }) => {
  const button = target instanceof Element ? target.closest("button") : null;
  if (!button) return;
  for (const name of Object.keys(button.dataset)) actions[name]?.(button);
});

// The arrow keys follow the previous and next links of an image's page.
document.addEventListener("keydown", (event) => {
  const rel = { ArrowLeft: "prev", ArrowRight: "next" }[event.key];
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (!rel || modified || event.repeat) return;
  if (event.target instanceof Element && event.target.closest("input, select, textarea")) return;
  const link = document.querySelector(`.steps [rel=${rel}]`);
  if (link instanceof HTMLElement) link.click();
});

// The server ignores a repeated post, but the browser would show only the reply to the repeat, and
// some first replies hold a link or token that is shown once. So a double click sends one post.
const DOUBLE_CLICK_MS = 2000;
/** @type {WeakMap<EventTarget, number>} */
let sentAt = new WeakMap();

const csrfCookie = () => document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
/** @param {ParentNode} parent */
const tokenInputs = (parent) =>
  [...parent.querySelectorAll("input")].filter(({ name }) => name === "csrfmiddlewaretoken");

document.addEventListener("submit", (event) => {
  const { target: form, timeStamp } = event;
  if (event.defaultPrevented || !(form instanceof HTMLFormElement)) return;
  if (form.getAttribute("method") !== "post" || !form.closest("main")) return;
  if (timeStamp - (sentAt.get(form) ?? -Infinity) < DOUBLE_CLICK_MS) event.preventDefault();
  else sentAt.set(form, timeStamp);
  // The server recognises a repeat by its CSRF token, which changes if Back reloads the page.
  const sent = { token: tokenInputs(form)[0]?.value, cookie: csrfCookie() };
  history.replaceState({ ...history.state, sent }, "");
});
addEventListener("pageshow", () => {
  sentAt = new WeakMap();
});

const [navigation] = performance.getEntriesByType("navigation");
const isBack =
  navigation instanceof PerformanceNavigationTiming && navigation.type === "back_forward";
const sent = history.state?.sent;
// Signing in changes the cookie, after which the old token would be refused.
if (isBack && sent?.token && sent.cookie === csrfCookie()) {
  for (const input of tokenInputs(document)) input.value = sent.token;
}
