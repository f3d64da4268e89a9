// Numbers as people read them. Times are nanoseconds throughout the page.

export const NS_PER_SECOND = 1e9;

/** @param {number} ns */
export function formatTime(ns) {
  const size = Math.abs(ns);
  if (size === 0) return "0";
  if (size >= 99.95e9) return `${(ns / 1e9).toFixed(0)} s`;
  if (size >= 999.5e6) return `${(ns / 1e9).toPrecision(3)} s`;
  if (size >= 999.5e3) return `${(ns / 1e6).toPrecision(3)} ms`;
  return `${(ns / 1e3).toFixed(0)} µs`;
}

/**
 * Exact, as a field or the fragment has it. An open end of a range is empty.
 * @param {number} [ns]
 */
export function formatSeconds(ns = Infinity) {
  return Number.isFinite(ns) ? (Math.round(ns) / NS_PER_SECOND).toFixed(9).replace(/\.?0+$/, "") : "";
}

/** @param {number} bytes */
function formatBytes(bytes) {
  const power = Math.floor(Math.log10(Math.max(1, bytes / 0.99995)) / 3);
  return power === 0 ? `${Math.round(bytes)} B` : `${(bytes / 1000 ** power).toFixed(1)} ${"kMGTPE"[power - 1]}B`;
}

/** By the names in collector/views/values.h. */
const UNIT_FORMATS = {
  count: (/** @type {number} */ count) => Math.round(count).toLocaleString("en-US"),
  nanoseconds: formatTime,
  bytes: formatBytes,
};

/**
 * @param {{unit: keyof UNIT_FORMATS}} metric
 * @param {number} value
 */
export function formatValue({ unit }, value) {
  return UNIT_FORMATS[unit](value);
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  const percent = whole > 0 ? (100 * part) / whole : 0;
  return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/**
 * One standard error, or nothing for an exact value.
 * @param {{unit: keyof UNIT_FORMATS}} metric
 * @param {number} [variance]
 */
export function formatError(metric, variance = 0) {
  return variance >= 0.25 ? `± ${formatValue(metric, Math.sqrt(variance))}` : "";
}

/**
 * @param {{unit: keyof UNIT_FORMATS}} metric
 * @param {number} value
 * @param {number} [variance]
 */
export function formatEstimate(metric, value, variance) {
  return `${formatValue(metric, value)} ${formatError(metric, variance)}`.trimEnd();
}

/**
 * The cells of a table's figure. One with a variance has a cell for its error.
 * @param {{unit: keyof UNIT_FORMATS}} metric
 * @param {number} part
 * @param {number} whole
 * @param {number} [variance]
 */
export function figureCells(metric, part, whole, variance) {
  const error = variance === undefined ? [] : [formatError(metric, variance)];
  return [formatValue(metric, part), ...error, formatShare(part, whole)];
}

/**
 * @param {{unit: keyof UNIT_FORMATS}} metric
 * @param {number} part
 * @param {number} whole
 * @param {number} [variance]
 */
export function formatValueAndShare(metric, part, whole, variance) {
  return `${formatEstimate(metric, part, variance)} (${formatShare(part, whole)})`;
}

/**
 * @param {number} count
 * @param {string} one
 * @param {string} [many]
 */
export function formatCount(count, one, many = `${one}s`) {
  return `${count.toLocaleString("en-US")} ${count === 1 ? one : many}`;
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1) || path;
}
