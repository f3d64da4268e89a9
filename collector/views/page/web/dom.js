// Builds the document. Text from a profile only ever becomes a text node or an attribute's value.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} [attributes]
 * @param {(Node | string)[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no element "${id}"`);
  return found;
}

/** @param {string} id */
export function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * Adds a labelled checkbox to a row of controls.
 * @param {HTMLElement} row
 * @param {string} id
 * @param {string} label
 * @param {() => void} onToggle
 * @param {string} [hint]
 */
export function checkbox(row, id, label, onToggle, hint = "") {
  const input = element("input", { id, type: "checkbox" });
  input.addEventListener("change", onToggle);
  row.append(element("label", { title: hint }, input, label));
  return input;
}

/** @param {string} name */
export function cssVariable(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

/** @param {string} colour */
export function swatch(colour) {
  return element("i", { class: "swatch", style: `background:${colour}` });
}

/**
 * An attribute for a cell whose background shows a fraction as a bar.
 * @param {number} fraction
 */
export function barStyle(fraction) {
  return `--bar:${(100 * (fraction || 0)).toFixed(1)}%`;
}

/**
 * Sizes and clears a canvas, and returns a context that draws in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function blankCanvas(canvas, width, height) {
  const [columns, rows] = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== columns || canvas.height !== rows) {
    Object.assign(canvas, { width: columns, height: rows });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  }
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.textBaseline = "middle";
  return context;
}

/**
 * @param {MouseEvent} event
 * @param {string[]} lines a title, then details
 */
export function showTooltip(event, lines) {
  const gap = 14;
  const tooltip = byId("tooltip");
  tooltip.replaceChildren(...lines.map((line) => element("div", {}, line)));
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const left = Math.max(0, Math.min(event.clientX + gap, innerWidth - width - gap));
  const fitsBelow = event.clientY + gap + height < innerHeight;
  const top = fitsBelow ? event.clientY + gap : event.clientY - gap - height;
  tooltip.style.translate = `${left}px ${top}px`;
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}
