// As in Python. A dot after a space or a bracket belongs to a file's name.
const OUTER_DOTTED_SCOPE = /^…?[^\s.:(<]+\.(?=[^\s.])|^…?<\w+>\.(?=[^\s.])/;
// Dropping those one at a time is quadratic, so an absurd name is cut first.
const LONGEST_DOTTED_NAME = 2000;
// Less of a scope's start says too little to be worth its room.
const SHORTEST_CUT_SCOPE = 10;

/**
 * Where each part of a name starts. A "::" within brackets parts nothing.
 * @param {string} name
 */
function scopeStarts(name) {
  const starts = [0];
  let nesting = 0;
  for (const { 0: mark, index = 0 } of name.matchAll(/[<(>)]|::(?=.)/g)) {
    if (mark !== "::") nesting = Math.max(0, nesting + ("<(".includes(mark) ? 1 : -1));
    else if (nesting === 0) starts.push(index + mark.length);
  }
  return starts;
}

/**
 * Fits a name into a number of characters. The end of a qualified name says the most, so the outer scopes go
 * first. An unnamed function keeps its address.
 * @param {string} name
 * @param {number} room
 */
export function shortenName(name, room) {
  if (name.length <= room) return name;
  const offset = /\+0x[0-9a-f]+$/.exec(name)?.[0];
  if (offset && offset.length < room) return `${name.slice(0, room - offset.length - 1)}…${offset}`;
  const starts = scopeStarts(name);
  const from = (/** @type {number} */ part) => (part > 0 ? "…" : "") + name.slice(starts[part]);
  const fitting = starts.findIndex((start) => name.length - start < room);
  if (fitting > 0) {
    const end = `…::${name.slice(starts[fitting])}`;
    return room - end.length < SHORTEST_CUT_SCOPE ? from(fitting) : from(fitting - 1).slice(0, room - end.length) + end;
  }
  let short = from(starts.length - 1).slice(0, LONGEST_DOTTED_NAME);
  while (short.length > room && OUTER_DOTTED_SCOPE.test(short)) short = short.replace(OUTER_DOTTED_SCOPE, "…");
  if (short.length <= room) return short;
  // A short name keeps only the template arguments that tell it from another.
  const brackets = /<.*>$/.exec(short)?.[0] ?? "";
  const end = brackets.length < room / 2 ? brackets : "";
  return `${short.replace(/^…/, "").slice(0, room - end.length - 1).replace(/…$/, "")}…${end}`;
}
