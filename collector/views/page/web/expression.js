// Regular expressions that cannot freeze the tab. The browser's own backtrack, so that /^(.*::)*find$/ takes years
// over one C++ name, and cannot be interrupted. Here the browser checks the syntax and tests single characters, and
// an automaton, built as the text needs it, follows all the ways through the expression at once.

/** @typedef {{kind: "character", pattern: RegExp} | {kind: "anchor", mark: string}} SimpleTerm */
/** @typedef {{kind: "look", body: Term, behind: boolean, negated: boolean}} LookTerm */
/** @typedef {{kind: "sequence", terms: Term[]} | {kind: "choice", terms: Term[]}} ListTerm */
/** @typedef {SimpleTerm | LookTerm | ListTerm | {kind: "repeat", body: Term, least: number, most: number}} Term */

/**
 * @typedef {object} Step one with neither test always leads on; step 0 is the end
 * @property {number[]} next
 * @property {RegExp} [pattern] of a character that it consumes
 * @property {(text: string, at: number) => boolean} [holds]
 * @property {boolean} [looksFar] whether `holds` reads more than the characters on either side
 */

/** @typedef {{steps: number[], moves: AutomatonState[]}} AutomatonState its moves are by character code plus one */

// About half a second, in all and for the automaton's size.
const MOST_EXPRESSION_WORK = 40_000_000;
const WORK_OF_A_MOVE = 6;
const WORK_OF_A_NEW_STEP = 400;
const EXPRESSION_TOKEN = new RegExp(
  [
    String.raw`\[(?:\\.|[^\]\\])*\]`,
    String.raw`\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|c[a-zA-Z]|[upP]\{[\w=]+\}|k<|.)`,
    String.raw`\((?:\?(?:<?[=!]|<[^>]*>|.))?`,
    String.raw`(?:[*+?]|\{\d+,?\d*\})\??`,
    ".",
  ].join("|"),
  "gs",
);
/** @type {Record<string, number[]>} */
const REPEAT_BOUNDS = { "*": [0, Infinity], "+": [1, Infinity], "?": [0, 1] };
/** @type {AutomatonState} */
const MATCHED = { steps: [], moves: [] };
/** @type {AutomatonState} */
const FAILED = { steps: [], moves: [] };

/**
 * @param {string | undefined} token
 * @returns {number[] | undefined} the least and most repeats, if it gives those
 */
function repeatBounds(token = "") {
  const [, least, comma, most] = /^\{(\d+)(,?)(\d*)\}/.exec(token) ?? [];
  return least ? [Number(least), comma ? Number(most || Infinity) : Number(least)] : REPEAT_BOUNDS[token[0]];
}

/**
 * @param {string} source which the browser has accepted
 * @param {string} flags
 * @returns {Term}
 */
function parseExpression(source, flags) {
  const tokens = source.match(EXPRESSION_TOKEN) ?? [];
  let at = 0;

  /** @type {(token: string) => Term} */
  const parseAtom = (token) => {
    if (/^\\([1-9]|k<)/.test(token)) throw new SyntaxError(`back-references such as ${token} are not supported`);
    if (["^", "$", "\\b", "\\B"].includes(token)) return { kind: "anchor", mark: token };
    if (token[0] !== "(") return { kind: "character", pattern: new RegExp(`^${token}$`, flags) };
    if (/^\(\?[^:=!<]/.test(token)) throw new SyntaxError("flags go after the last slash");
    const body = parseChoice();
    at++;
    return /[=!]$/.test(token) ? { kind: "look", body, behind: token[2] === "<", negated: token.endsWith("!") } : body;
  };
  /** @type {() => Term} */
  const parseChoice = () => {
    /** @type {Term[][]} */
    const choices = [[]];
    while (at < tokens.length && tokens[at] !== ")") {
      const token = tokens[at++];
      if (token === "|") {
        choices.push([]);
        continue;
      }
      const body = parseAtom(token);
      const bounds = repeatBounds(tokens[at]);
      if (bounds) at++;
      choices[choices.length - 1].push(bounds ? { kind: "repeat", body, least: bounds[0], most: bounds[1] } : body);
    }
    return { kind: "choice", terms: choices.map((terms) => ({ kind: "sequence", terms })) };
  };
  return parseChoice();
}

/** @type {(text: string, index: number) => boolean} */
const isWordAt = (text, index) => /\w/.test(text.charAt(index));

/** @type {Record<string, (text: string, at: number) => boolean>} */
const ANCHOR_TESTS = {
  "^": (_, at) => at === 0,
  $: (text, at) => at === text.length,
  "\\b": (text, at) => isWordAt(text, at - 1) !== isWordAt(text, at),
  "\\B": (text, at) => isWordAt(text, at - 1) === isWordAt(text, at),
};

class Automaton {
  #backward;
  #spend;
  /** @type {Step[]} */
  #steps = [{ next: [] }];
  /** @type {Map<string, AutomatonState>} */
  #states = new Map();
  #first;

  /**
   * @param {Term} term
   * @param {boolean} backward
   * @param {(work: number) => void} spend
   */
  constructor(term, backward, spend) {
    this.#backward = backward;
    this.#spend = spend;
    this.#first = this.#compile(term, 0);
  }

  /**
   * Whether a match starts at a place in the text.
   * @param {string} text
   * @param {number} from
   * @param {boolean} isCharged whether known moves count as work, as they must where each place starts a run
   */
  matchesAt(text, from, isCharged) {
    const [ahead, stride] = this.#backward ? [-1, -1] : [0, 1];
    let state = this.#state([this.#first], text, from);
    let at = from;
    for (; state !== MATCHED && state !== FAILED; at += stride) {
      const code = text.charCodeAt(at + ahead) + 1 || 0;
      state = state.moves[code] ?? this.#move(state, code, text, at);
    }
    if (isCharged) this.#spend(Math.abs(at - from));
    return state === MATCHED;
  }

  /**
   * @param {Term} term
   * @param {number} then the step that follows it
   * @returns {number} its first step
   */
  #compile(term, then) {
    this.#spend(WORK_OF_A_NEW_STEP);
    const add = (/** @type {Step} */ step) => this.#steps.push(step) - 1;
    switch (term.kind) {
      case "character":
        return add({ next: [then], pattern: term.pattern });
      case "anchor":
        return add({ next: [then], holds: ANCHOR_TESTS[term.mark] });
      case "look": {
        const inner = new Automaton(term.body, term.behind, this.#spend);
        return add({ next: [then], holds: (text, at) => inner.matchesAt(text, at, true) !== term.negated, looksFar: true });
      }
      case "choice":
        return add({ next: term.terms.map((choice) => this.#compile(choice, then)) });
      case "sequence": {
        const lastFirst = this.#backward ? term.terms : term.terms.toReversed();
        return lastFirst.reduce((next, part) => this.#compile(part, next), then);
      }
    }
    let first = then;
    if (term.most === Infinity) {
      first = add({ next: [then] });
      this.#steps[first].next.push(this.#compile(term.body, first));
    } else {
      for (let count = term.least; count < term.most; count++) {
        first = add({ next: [then, this.#compile(term.body, first)] });
      }
    }
    for (let count = 0; count < term.least; count++) first = this.#compile(term.body, first);
    return first;
  }

  /**
   * A state knows what kind of character lies behind it, so the next character settles every anchor.
   * @param {number[]} steps
   * @param {string} text
   * @param {number} at
   */
  #state(steps, text, at) {
    if (steps.length === 0) return FAILED;
    const behind = this.#backward ? at : at - 1;
    const key = `${behind >= 0 && behind < text.length ? Number(isWordAt(text, behind)) : ""} ${steps}`;
    let state = this.#states.get(key);
    if (!state) {
      this.#spend(WORK_OF_A_NEW_STEP);
      this.#states.set(key, (state = { steps, moves: [] }));
    }
    return state;
  }

  /**
   * @param {AutomatonState} state
   * @param {number} code of the next character plus one, or 0 at the end
   * @param {string} text
   * @param {number} at
   */
  #move(state, code, text, at) {
    const reached = new Set(state.steps);
    /** @type {Set<number>} */
    const after = new Set();
    let isReusable = true;
    for (const index of reached) {
      const { next, pattern, holds, looksFar } = this.#steps[index];
      if (looksFar) isReusable = false;
      if (!pattern && (holds?.(text, at) ?? true)) next.forEach((step) => reached.add(step));
      if (code > 0 && pattern?.test(String.fromCharCode(code - 1))) after.add(next[0]);
    }
    this.#spend(WORK_OF_A_MOVE * reached.size);
    const steps = [...after].sort((a, b) => a - b);
    const result = reached.has(0) ? MATCHED : this.#state(steps, text, at + (this.#backward ? -1 : 1));
    if (isReusable) state.moves[code] = result;
    return result;
  }
}

/**
 * Throws an error whose message is for the reader. So does the result, if the texts together take too long.
 * @param {string} source in JavaScript's syntax
 * @param {string} flags
 * @returns {(text: string) => boolean} for texts of one line
 */
export function compileExpression(source, flags) {
  const [unknown] = /[^gimsu]/.exec(flags) ?? [];
  if (unknown) throw new SyntaxError(`unknown flag "${unknown}"; i ignores case`);
  const usedFlags = [..."isu"].filter((flag) => flags.includes(flag)).join("");
  try {
    new RegExp(source, usedFlags);
  } catch (error) {
    // Chromium quotes the expression first.
    throw new SyntaxError(String(error).replace(/^.*: /s, "").toLowerCase(), { cause: error });
  }
  let work = 0;
  const spend = (/** @type {number} */ more) => {
    if ((work += more) > MOST_EXPRESSION_WORK) throw new RangeError("too slow for these names; try a simpler one");
  };
  const automaton = new Automaton(parseExpression(`[^]*(?:${source})`, usedFlags), false, spend);
  return (text) => automaton.matchesAt(text, 0, false);
}
