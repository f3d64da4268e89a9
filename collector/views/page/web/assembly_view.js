// The side panel's section of instructions.

/** @type {import("./scene.js").PartMaker} */
export function assemblyView() {
  return { show() {} };
}
