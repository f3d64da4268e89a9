/**
 * What the reader has chosen to see, kept in the URL's fragment. An empty string is the default.
 * @template {string} Key
 */
export class ViewState {
  #keys;
  #render;

  /**
   * @param {readonly Key[]} keys
   * @param {() => void} render
   */
  constructor(keys, render) {
    this.#keys = keys;
    this.#render = render;
    this.values = this.#fromFragment();
    addEventListener("hashchange", () => {
      const values = this.#fromFragment();
      if (keys.every((key) => values[key] === this.values[key])) return;
      this.values = values;
      render();
    });
  }

  /**
   * Makes a change that the browser's Back button undoes.
   * @param {Partial<Record<Key, string>>} changes
   */
  go(changes) {
    location.assign(this.#apply(changes));
  }

  /**
   * Makes a change too small for the history, such as a typed letter.
   * @param {Partial<Record<Key, string>>} changes
   */
  adjust(changes) {
    location.replace(this.#apply(changes));
  }

  /** @param {Key} key */
  toggle(key) {
    this.go(/** @type {Partial<Record<Key, string>>} */ ({ [key]: this.values[key] ? "" : "1" }));
  }

  /** @param {Partial<Record<Key, string>>} changes */
  #apply(changes) {
    this.values = { ...this.values, ...changes };
    this.#render();
    return `#${new URLSearchParams(Object.entries(this.values).filter(([, value]) => value))}`;
  }

  #fromFragment() {
    const fragment = new URLSearchParams(location.hash.slice(1));
    const entries = this.#keys.map((key) => [key, fragment.get(key) ?? ""]);
    return /** @type {Record<Key, string>} */ (Object.fromEntries(entries));
  }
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
