import { barStyle, element, swatch } from "./dom.js";
import { shortenName } from "./short_name.js";

/**
 * @typedef {object} RankingEntry
 * @property {string} name
 * @property {string} colour
 * @property {string[]} figures
 * @property {number} fraction the length of its bar
 * @property {() => void} open
 */

// Names longer than about this would be cut by the panel's edge, at their more telling end.
const RANKING_NAME_LENGTH = 30;

/**
 * A titled list of functions for the side panel, which grows on request.
 * @template Item
 * @param {string} title
 * @param {Item[]} items
 * @param {number} step how many to show at first, and to add
 * @param {(item: Item) => RankingEntry} present
 */
export function ranking(title, items, step, present) {
  const list = element("div", { class: "ranking" });
  const more = element("button", { class: "more" });
  const grow = () => {
    for (const item of items.slice(list.children.length, list.children.length + step)) {
      const { name, colour, figures, fraction, open } = present(item);
      const row = element(
        "button",
        { title: name },
        element(
          "span",
          { class: "time bar", style: barStyle(fraction) },
          ...figures.map((text) => element("span", {}, text)),
        ),
        element("span", { class: "name" }, swatch(colour), shortenName(name, RANKING_NAME_LENGTH)),
      );
      row.addEventListener("click", open);
      list.append(row);
    }
    more.textContent = `${items.length - list.children.length} more`;
    more.hidden = list.children.length === items.length;
  };
  more.addEventListener("click", grow);
  grow();
  const body = items.length > 0 ? [list, more] : [element("p", { class: "muted" }, "None")];
  return element("section", { "aria-label": title }, element("h3", {}, title), ...body);
}
