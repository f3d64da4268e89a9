// The tab of locks, by the line that waits.

/** @type {import("./scene.js").PartMaker} */
export function lockView() {
  return { show() {} };
}
