import { element } from "./dom.js";

/** A scrolling list of equal rows, of which only those in view exist. */
export class VirtualList {
  #scroller;
  #rowPx;
  #body = element("div", { class: "virtual" });
  #count = 0;
  /** @type {(index: number) => HTMLElement} */
  #makeRow = () => element("div");
  /** @type {Map<number, HTMLElement>} */
  #rows = new Map();

  /**
   * @param {HTMLElement} scroller
   * @param {number} rowPx
   */
  constructor(scroller, rowPx) {
    this.#scroller = scroller;
    this.#rowPx = rowPx;
    scroller.append(this.#body);
    scroller.addEventListener("scroll", () => this.#fill());
    new ResizeObserver(() => this.#fill()).observe(scroller);
  }

  /**
   * @param {number} count
   * @param {(index: number) => HTMLElement} makeRow
   */
  show(count, makeRow) {
    this.#count = count;
    this.#makeRow = makeRow;
    this.#rows.clear();
    this.#body.replaceChildren();
    this.#body.style.height = `${count * this.#rowPx}px`;
    this.#fill();
  }

  /**
   * Scrolls no further than it takes to show a row.
   * @param {number} index
   * @returns {HTMLElement | undefined} the row
   */
  reveal(index) {
    const top = index * this.#rowPx;
    const lowest = top + this.#rowPx - this.#scroller.clientHeight;
    this.#scroller.scrollTop = Math.min(top, Math.max(this.#scroller.scrollTop, lowest));
    this.#fill();
    return this.#rows.get(index);
  }

  #fill() {
    const { scrollTop, clientHeight } = this.#scroller;
    const first = Math.floor(scrollTop / this.#rowPx);
    const end = Math.min(this.#count, Math.ceil((scrollTop + clientHeight) / this.#rowPx));
    for (const [index, row] of this.#rows) {
      if (index >= first && index < end) continue;
      row.remove();
      this.#rows.delete(index);
    }
    for (let index = end - 1; index >= first; index--) {
      if (this.#rows.has(index)) continue;
      const row = this.#makeRow(index);
      Object.assign(row.style, { top: `${index * this.#rowPx}px`, height: `${this.#rowPx}px` });
      this.#body.insertBefore(row, this.#rows.get(index + 1) ?? null);
      this.#rows.set(index, row);
    }
  }
}
