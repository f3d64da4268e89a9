const OUTER_SCOPE = /^…?(\(anonymous namespace\)|[^(]*?)::(?=.)/;
// As in Python. A dot after a space or a bracket belongs to a file's name.
const OUTER_DOTTED_SCOPE = /^…?[^\s.:(]+\.(?=[^\s.])/;
// Dropping scopes one at a time is quadratic, so an absurd name is cut first.
const LONGEST_SCOPED_NAME = 2000;

/**
 * As in "<module>", "run.<locals>.step" and "block in <main>".
 * @param {string} name
 * @param {number} index of a "<"
 */
function startsScriptWord(name, index) {
  return index === 0 ? !name.includes(">::") : name.endsWith(".", index) || name.endsWith(" in ", index);
}

/** @param {string} name */
function withoutTemplateArguments(name) {
  let short = "";
  let nesting = 0;
  for (let index = 0; index < name.length; index++) {
    if (name[index] === ">" && nesting > 0) nesting--;
    if (nesting === 0) short += name[index];
    if (name[index] !== "<" || name.endsWith("operator", index) || name.endsWith("operator<", index))
      continue;
    if (nesting === 0 && startsScriptWord(name, index)) continue;
    if (nesting++ === 0) short += "…";
  }
  return short;
}

/**
 * Shortens a name to a number of characters. The end of a qualified name says the most, so template
 * arguments go first, then the outer scopes. An unnamed function keeps its address.
 * @param {string} name
 * @param {number} room
 */
export function shortenName(name, room) {
  if (name.length <= room) return name;
  const offset = /\+0x[0-9a-f]+$/.exec(name)?.[0];
  if (offset && offset.length < room) return `${name.slice(0, room - offset.length - 1)}…${offset}`;
  let short = withoutTemplateArguments(name).slice(0, LONGEST_SCOPED_NAME);
  for (const scope of [OUTER_SCOPE, OUTER_DOTTED_SCOPE]) {
    while (short.length > room && scope.test(short)) short = short.replace(scope, "…");
  }
  return short.length <= room ? short : `${short.replace(/^…/, "").slice(0, room - 1)}…`;
}
