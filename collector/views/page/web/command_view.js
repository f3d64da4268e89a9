// The tab of commands: the tree of processes.

/** @type {import("./scene.js").PartMaker} */
export function commandView() {
  return { show() {} };
}
