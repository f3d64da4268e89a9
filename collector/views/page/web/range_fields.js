// The two fields in which the ends of a range are typed.
import { byId, inputById } from "./dom.js";
import { formatSeconds, NS_PER_SECOND } from "./format.js";
import { parseRange, rangeValue } from "./selection.js";
import { focusView } from "./shell.js";

/** @type {Record<string, number>} */
const TYPED_UNITS_NS = { "": NS_PER_SECOND, s: NS_PER_SECOND, ms: 1e6, us: 1e3, µs: 1e3, min: 60 * NS_PER_SECOND };

/**
 * @param {string} text such as "1.5", "1,5" or "200 ms"
 * @param {number} open what an empty field stands for
 * @returns {number} NaN if it is no time
 */
function parseTypedTime(text, open) {
  if (!text.trim()) return open;
  const [, number = "none", unit = ""] = /^(-?[\d.,]+(?:e-?\d+)?)\s*(s|ms|us|µs|min|)$/.exec(text.trim().toLowerCase()) ?? [];
  return Math.round(Math.max(0, Number(number.replace(",", "."))) * TYPED_UNITS_NS[unit]);
}

/**
 * The range follows the fields letter by letter. The fields follow the range only when something else changes it, or
 * the reader leaves them: on the way to a new range the ends may cross or be missing, and must stay as typed.
 * @param {import("./scene.js").PageState} state
 * @param {number} durationNs
 * @returns {() => void} brings them up to date
 */
export function rangeFields(state, durationNs) {
  const [from, to] = [inputById("from"), inputById("to")];
  const note = byId("range-note");
  /** @type {string | null} the value of the range that the fields stand for */
  let typed = null;

  /** @param {string} problem */
  const explain = (problem) => {
    const range = parseRange(state.values.range);
    const isPast = range && Number.isFinite(range.toNs) && range.toNs > durationNs;
    const remark = isPast ? `The recording ends at ${to.placeholder} s` : range ? "" : "or drag across the timeline";
    note.textContent = problem || remark;
    note.classList.toggle("problem", Boolean(problem));
  };
  const fill = () => {
    typed = state.values.range;
    const range = parseRange(typed);
    from.value = formatSeconds(range?.fromNs);
    to.value = formatSeconds(range?.toNs);
    for (const field of [from, to]) field.removeAttribute("aria-invalid");
    explain("");
  };
  const read = () => {
    const ends = [parseTypedTime(from.value, -Infinity), parseTypedTime(to.value, Infinity)];
    [from, to].forEach((field, end) => field.setAttribute("aria-invalid", `${Number.isNaN(ends[end])}`));
    if (ends.some(Number.isNaN)) return explain("Type seconds, as 1.5, or 200 ms");
    if (Math.max(0, ends[0]) === ends[1]) return explain("The ends are the same");
    typed = rangeValue({ fromNs: Math.min(...ends), toNs: Math.max(...ends) });
    state.edit("range", { range: typed });
    explain(ends[0] > ends[1] ? `Taken as ${formatSeconds(ends[1])} to ${formatSeconds(ends[0])} s` : "");
  };

  to.placeholder = (durationNs / NS_PER_SECOND).toFixed(3);
  for (const field of [from, to]) {
    field.addEventListener("input", read);
    field.addEventListener("keydown", ({ key }) => {
      if (key === "Escape") focusView();
      if (key !== "Enter") return;
      state.finish();
      field.select();
    });
    field.addEventListener("blur", ({ relatedTarget }) => {
      if (relatedTarget === from || relatedTarget === to) return;
      state.finish();
      fill();
    });
  }
  return () => state.values.range !== typed && fill();
}
