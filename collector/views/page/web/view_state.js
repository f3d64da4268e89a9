// Browsers refuse a page that writes its address more than 100 times in 10 s, as a held key or a drag would.
const ADDRESS_WRITES = { free: 50, windowMs: 10_000, thenEveryMs: 250 };

/**
 * What the reader has chosen to see, kept in the URL's fragment. An empty string is the default.
 * @template {string} Key
 */
export class ViewState {
  values = /** @type {Record<Key, string>} */ ({});
  #render;
  /** The gesture that made the newest step of the history, while it may still go on. */
  #gesture = "";
  /** @type {Partial<Record<Key, string>>} */
  #preferences = {};
  /** @type {[detail: string, of: string][]} */
  #details = [];
  #recentWrites = 0;
  #lateWrite = 0;

  /**
   * @param {readonly Key[]} keys
   * @param {() => void} render
   */
  constructor(keys, render) {
    this.#render = render;
    this.keep(keys);
  }

  /**
   * Keeps more keys.
   * @template {string} More
   * @param {readonly More[]} keys
   * @returns {ViewState<Key | More>} this
   */
  keep(keys) {
    this.values = { ...this.values, ...valuesInFragment(keys) };
    return /** @type {ViewState<Key | More>} */ (this);
  }

  /**
   * Clears one key whenever another is set without it.
   * @param {Key} detail
   * @param {Key} of
   */
  makeDetail(detail, of) {
    this.#details.push([detail, of]);
  }

  /** Shows the view, and from now on follows the address. */
  start() {
    addEventListener("hashchange", () => {
      this.finish();
      this.values = valuesInFragment(Object.keys(this.values));
      this.#cancelLateWrite();
      this.adjust(this.#preferences);
    });
    this.#render();
  }

  /**
   * Makes a change that the browser's Back button undoes.
   * @param {Partial<Record<Key, string>>} changes
   */
  go(changes) {
    this.finish();
    this.#apply(changes, true);
  }

  /**
   * Makes a change that is one of a run, such as a typed letter. Back undoes the whole run, which lasts until
   * finish() or any other step.
   * @param {string} gesture a name for the run
   * @param {Partial<Record<Key, string>>} changes
   */
  edit(gesture, changes) {
    if (this.#apply(changes, gesture !== this.#gesture)) this.#gesture = gesture;
  }

  finish() {
    this.#gesture = "";
  }

  /**
   * Makes a change that is no step of the history.
   * @param {Partial<Record<Key, string>>} changes
   */
  adjust(changes) {
    this.#apply(changes, false);
  }

  /**
   * Makes a change that Back leaves alone, such as one of theme.
   * @param {Partial<Record<Key, string>>} changes
   */
  prefer(changes) {
    Object.assign(this.#preferences, changes);
    this.adjust(changes);
  }

  /** @param {Key} key */
  toggle(key) {
    this.go(/** @type {Partial<Record<Key, string>>} */ ({ [key]: this.values[key] ? "" : "1" }));
  }

  /**
   * @param {Partial<Record<Key, string>>} changes
   * @param {boolean} isStep
   * @returns {boolean} whether anything changed
   */
  #apply(changes, isStep) {
    const before = fragmentOf(this.values);
    const stale = this.#details.filter(([, of]) => of in changes).map(([detail]) => [detail, ""]);
    this.values = { ...this.values, ...Object.fromEntries(stale), ...changes };
    const fragment = fragmentOf(this.values);
    if (fragment !== before && isStep) this.#push(before, fragment);
    else if (fragment !== before) this.#replace();
    this.#render();
    return fragment !== before;
  }

  /**
   * Assigning to `location` would also scroll, and take the keyboard's focus away.
   * @param {string} before
   * @param {string} fragment
   */
  #push(before, fragment) {
    if (this.#lateWrite) history.replaceState(null, "", before);
    this.#cancelLateWrite();
    history.pushState(null, "", fragment);
  }

  #replace() {
    const write = () => {
      this.#cancelLateWrite();
      this.#recentWrites++;
      setTimeout(() => this.#recentWrites--, ADDRESS_WRITES.windowMs);
      history.replaceState(null, "", fragmentOf(this.values));
    };
    if (this.#recentWrites < ADDRESS_WRITES.free) write();
    else this.#lateWrite ||= window.setTimeout(write, ADDRESS_WRITES.thenEveryMs);
  }

  #cancelLateWrite() {
    clearTimeout(this.#lateWrite);
    this.#lateWrite = 0;
  }
}

/**
 * @param {readonly string[]} keys
 * @returns {Record<string, string>}
 */
function valuesInFragment(keys) {
  const fragment = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(keys.map((key) => [key, fragment.get(key) ?? ""]));
}

/** @param {Record<string, string>} values */
function fragmentOf(values) {
  return `#${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;
}

/**
 * The numbers in a value such as "1_2.5". People edit fragments, so anything else gives none.
 * @param {string} value
 */
export function parseNumbers(value) {
  const numbers = value ? value.split("_").map(Number) : [];
  return numbers.every(Number.isFinite) ? numbers : [];
}

/**
 * @param {string} value
 * @param {number} count
 * @returns {number} an index below count, or -1
 */
export function parseIndex(value, count) {
  return /^\d+$/.test(value) && Number(value) < count ? Number(value) : -1;
}
