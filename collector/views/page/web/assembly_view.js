// The side panel's section of instructions, as collector/views/page/page_assembly.cpp writes them.
import { barStyle, element } from "./dom.js";
import { formatValue } from "./format.js";
import { memo } from "./memo.js";
import { embeddedJson } from "./payload.js";
import { metricNamed } from "./selection.js";

/** @typedef {import("./scene.js").Profile} Profile */
/** @typedef {[kind: number, text: string, self: number, total: number, address: string]} ListingRow */
/** @typedef {{rows: ListingRow[], problems: string[], newerFiles: string[]}} Listing */

/** The values of Listing::Row::Kind in collector/views/assembly/listing.h. */
const LISTING_ROW_KINDS = ["part", "source-line", "inlined-line", "instruction", "gap"];

/**
 * @param {ListingRow[]} rows
 * @param {import("./scene.js").Metric} metric
 */
function listingTable(rows, metric) {
  const isInstruction = (/** @type {ListingRow} */ [kind]) => LISTING_ROW_KINDS[kind] === "instruction";
  const most = rows.filter(isInstruction).reduce((value, [, , , total]) => Math.max(value, total), 0);
  const titles = ["Total", "Self", "Address", ""].map((title) => element("th", {}, title));
  const table = element("table", {}, element("tr", {}, ...titles));
  for (const row of rows) {
    const [kind, text, self, total, address] = row;
    const figures = [total, self].map((value) =>
      element(
        "td",
        isInstruction(row) ? { class: "bar", style: barStyle(value / most) } : {},
        value > 0 ? formatValue(metric, value) : "",
      ),
    );
    const heat = !isInstruction(row) || total === 0 ? "" : total === most ? "sampled hottest" : "sampled";
    const cells = [element("td", {}, address), element("td", { title: text }, text)];
    const isLine = LISTING_ROW_KINDS[kind].endsWith("line");
    if (isLine) cells[1].setAttribute("colspan", "4");
    table.append(
      element("tr", { class: `${LISTING_ROW_KINDS[kind]} ${heat}` }, ...(isLine ? [cells[1]] : [...figures, ...cells])),
    );
  }
  return table;
}

/** @type {import("./scene.js").PartMaker} */
export function assemblyView(whole) {
  /** @type {{skid: string, listings: Record<number, Listing>} | undefined} */
  const assembly = embeddedJson().assembly;
  if (!assembly) return { show() {} };
  const metric = metricNamed(whole, "");
  const note = (/** @type {string} */ text) => element("p", { class: "muted" }, text);
  const body = element("div");
  const scope = note(`These figures are of all ${metric.title}: they do not follow the metric or the filters.`);
  const section = element("section", { id: "assembly", "aria-label": "Instructions" });
  section.append(element("h3", {}, "Instructions"), scope, body);
  const box = element("div", { class: "source", tabindex: "0" });

  const fill = memo((/** @type {Profile} */ { shownFunctions }, /** @type {number} */ selected) => {
    // A template that is merged stands for several.
    const listings = Object.entries(assembly.listings).flatMap(([id, listing]) =>
      shownFunctions[Number(id)] === selected ? [listing] : [],
    );
    const rows = listings.flatMap((listing) => listing.rows);
    const lack = rows.length > 0 ? "Some are missing" : "No instructions";
    const notes = listings.flatMap(({ problems, newerFiles }) => [
      ...problems.map((problem) => `${lack}: ${problem}.`),
      ...newerFiles.map((path) => `${path} is newer than the recording, so its lines may have moved.`),
    ]);
    if (listings.length === 0) notes.push("Only the hottest functions have theirs here. prof report --asm shows any.");
    body.replaceChildren(...[...new Set(notes)].map(note));
    box.replaceChildren(listingTable(rows, metric));
    box.scrollTop = 0;
    if (rows.length > 0) body.append(box, note(metric.heap ? "" : assembly.skid));
    return rows.length > 0;
  });

  return {
    section,
    show(scene) {
      if (scene.selected < 0) return;
      const hasRows = fill(scene.profile, scene.selected);
      scope.hidden = !hasRows || (scene.weights === scene.overall && scene.metric.name === metric.name);
      // A box that is put into the panel anew has lost its place.
      const hottest = box.querySelector(".hottest");
      if (box.scrollTop > 0 || !(hottest instanceof HTMLElement)) return;
      box.scrollTop = hottest.offsetTop - box.clientHeight / 2;
    },
  };
}
