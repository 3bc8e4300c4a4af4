/** The entry test: the usual work, with the known answer shown after each image. */

import { addStyles, config, h, shortId, svg } from "../dom.js";
import { cornersOf, pathOf } from "../geometry/polygons.js";
import { classOf } from "../viewer/overlay.js";
import annotate from "./annotate.js";

/** @import { Shell } from "../shell.js" */
/** @import { Item, Json, Outline, Stage } from "../types.js" */

/** @param {Item} item @param {Json} answer */
function pictureWithShapes(item, answer) {
  /** @param {Outline} outline @param {boolean} ignored */
  function draw(outline, ignored) {
    const d = pathOf(cornersOf(outline));
    const paths = ["halo", "line"].map((name) => svg("path", { class: name, d }));
    return svg("g", { class: classOf({ ignored }) }, ...paths);
  }
  /** @type {Outline[][]} */
  const [parts = [], ignored = []] = [answer[config.field], answer.ignored];
  return h(
    "div",
    { className: "known" },
    h("img", { src: item.image_url, alt: shortId(item) }),
    svg(
      "svg",
      { viewBox: `0 0 ${item.width} ${item.height}`, "aria-hidden": "true" },
      ...parts.filter(({ box }) => box).map((part) => draw(part, false)),
      ...ignored.map((part) => draw(part, true)),
    ),
  );
}

/** @param {Shell<any>} shell @returns {Promise<Stage<any>>} */
export default async function entry(shell) {
  const stage = await annotate(shell);
  const dialog = document.body.appendChild(h("dialog", { id: "feedback" }));
  addStyles("entry");

  /** @param {unknown} part @param {unknown[]} more */
  const inWords = (part, more = []) =>
    part ? stage.summarise({ [config.field]: [part, ...more] }) : "–";
  /** @param {"th" | "td"} tag @param {string[]} cells */
  const row = (tag, cells) => h("tr", {}, ...cells.map((cell) => h(tag, { dir: "auto" }, cell)));

  return {
    ...stage,
    onFeedback({ right, known, differences }, { item }) {
      const title = right ? gettext("That is right") : gettext("The known answer differs");
      const rows = differences.map(
        (/** @type {Json} */ { causes, yours, known, more_yours, more_known }) => {
          const cause = causes.map((/** @type {string} */ name) => config.causes[name]).join(", ");
          return row("td", [cause, inWords(yours, more_yours), inWords(known, more_known)]);
        },
      );
      const headings = row("th", [gettext("Cause"), gettext("Yours"), gettext("Known")]);
      const onward = { className: "primary", autofocus: true, onclick: () => dialog.close() };
      dialog.ariaLabel = title;
      dialog.replaceChildren(
        h("h2", { className: right ? "good" : "warn" }, title),
        pictureWithShapes(item, known),
        right ? "" : h("table", {}, headings, ...rows),
        h("footer", {}, h("span"), h("button", onward, gettext("Go on"), h("kbd", {}, "↵"))),
      );
      if (!dialog.open) dialog.showModal();
    },
  };
}
