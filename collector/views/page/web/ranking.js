import { barStyle, element, swatch } from "./dom.js";
import { formatCount } from "./format.js";
import { shortenName } from "./short_name.js";

/**
 * @typedef {object} RankingEntry
 * @property {string} name
 * @property {string} [title] the whole name
 * @property {string} [detail] a second line
 * @property {string} [key] by which the focus finds its row again, if not its name
 * @property {string} colour
 * @property {string[]} figures
 * @property {number} fraction the length of its bar
 * @property {() => void} open
 */

// Of the usual monospaced fonts at 12 px, rounded up.
const RANKING_CHARACTER_PX = 7.3;
const RANKING_SWATCH_PX = 15;

/**
 * A titled list for the side panel, which grows on request.
 * @template Item
 * @param {string} title
 * @param {Item[]} items
 * @param {number} step how many to show at first; each request doubles that
 * @param {(item: Item) => RankingEntry} present
 */
export function ranking(title, items, step, present) {
  const list = element("div", { class: "ranking" });
  const more = element("button", { class: "more", "data-key": `more-${title}` });
  /** @type {Map<Text, string>} */
  const names = new Map();
  // The panel's edge would cut a name at its more telling end.
  const fitNames = () => {
    const width = list.querySelector(".name")?.clientWidth;
    if (!width) return;
    const room = Math.max(4, Math.floor((width - RANKING_SWATCH_PX) / RANKING_CHARACTER_PX));
    for (const [text, name] of names) text.data = shortenName(name, room);
  };
  const grow = () => {
    const rows = items.slice(names.size, Math.max(step, 2 * names.size)).map((item) => {
      const entry = present(item);
      const text = new Text(entry.name);
      names.set(text, entry.name);
      return rankingRow(entry, text);
    });
    for (const row of rows) list.append(row);
    more.textContent = formatCount(items.length - names.size, "more", "more");
    more.hidden = names.size === items.length;
    queueMicrotask(fitNames);
    return rows;
  };
  more.addEventListener("click", () => grow()[0].focus());
  list.addEventListener("keydown", (event) => {
    const row = /** @type {HTMLElement} */ (event.target);
    const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.focus();
  });
  new ResizeObserver(fitNames).observe(list);
  grow();
  const body = items.length > 0 ? [list, more] : [element("p", { class: "muted" }, "None")];
  return element("section", { "aria-label": title }, element("h3", {}, title), ...body);
}

/**
 * @param {RankingEntry} entry
 * @param {Text} text its name
 */
function rankingRow({ name, title = name, key = name, detail, colour, figures, fraction, open }, text) {
  const row = element(
    "button",
    { title, "data-key": key },
    element("span", { class: "time bar", style: barStyle(fraction) }, ...figures.map((figure) => element("span", {}, figure))),
    element("span", { class: "name" }, swatch(colour), text),
    ...(detail ? [element("span", { class: "name detail" }, detail)] : []),
  );
  row.addEventListener("click", open);
  return row;
}
