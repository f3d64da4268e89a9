const OUTER_SCOPE = /^…?(\(anonymous namespace\)|[^(]*?)::(?=.)/;
// As in Python. A dot after a space or a bracket belongs to a file's name.
const OUTER_DOTTED_SCOPE = /^…?[^\s.:(]+\.(?=[^\s.])/;
// Dropping scopes one at a time is quadratic, so an absurd name is cut first.
const LONGEST_SCOPED_NAME = 2000;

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
  let short = name.length > LONGEST_SCOPED_NAME ? `…${name.slice(-LONGEST_SCOPED_NAME)}` : name;
  for (const scope of [OUTER_SCOPE, OUTER_DOTTED_SCOPE]) {
    while (short.length > room && scope.test(short)) short = short.replace(scope, "…");
  }
  return short.length <= room ? short : `${short.replace(/^…/, "").slice(0, room - 1)}…`;
}
