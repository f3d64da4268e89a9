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
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  const percent = whole > 0 ? (100 * part) / whole : 0;
  return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatTimeAndShare(part, whole) {
  return `${formatTime(part)} (${formatShare(part, whole)})`;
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
