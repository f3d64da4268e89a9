// What the profile page and the comparison page share: heading, theme, keys and help.
import { byId, element } from "./dom.js";
import { canHoldFocus, keepFocus } from "./focus_keeper.js";

/** @typedef {{key: string, does: string, run: () => void}} Shortcut */
/** @typedef {{title: string, alerts: string[], statement: string[], warnings: string[], hints: string[]}} Heading */

const darkPreferred = matchMedia("(prefers-color-scheme: dark)");
// More would push the graph off the screen; the rest are one click away.
const WARNINGS_SHOWN = 3;

/** @param {Heading} heading */
export function showHeading({ title, alerts, statement, warnings, hints }) {
  document.title = `${title} · prof`;
  byId("title").textContent = byId("title").title = title;
  byId("alerts").replaceChildren(...alerts.map((alert) => element("p", {}, alert)));
  byId("statement").replaceChildren(...statement.map((line) => element("span", {}, `${line} `)));
  const rest = warnings.slice(WARNINGS_SHOWN);
  byId("warnings").replaceChildren(
    ...warnings.slice(0, WARNINGS_SHOWN).map((warning) => element("p", {}, warning)),
    ...disclosure(`${rest.length} more`, rest),
  );
  byId("hints").replaceChildren(...disclosure("How to get a better profile", hints));
}

/**
 * @param {string} summary
 * @param {string[]} lines
 * @returns {HTMLElement[]} none without lines
 */
function disclosure(summary, lines) {
  const details = element("details", {}, element("summary", { "data-key": summary }, summary));
  for (const line of lines) details.append(element("p", {}, line));
  return lines.length > 0 ? [details] : [];
}

/**
 * @param {string} theme "light", "dark", or anything else for the system's
 * @returns {boolean} whether the page is now dark
 */
export function applyTheme(theme) {
  const dark = theme === "dark" || (theme !== "light" && darkPreferred.matches);
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  return dark;
}

/**
 * @param {Pick<import("./view_state.js").ViewState<"theme">, "adjust" | "prefer">} state
 * @param {Shortcut[]} pageShortcuts
 * @param {string[]} [paragraphs] for the help
 */
export function connectShell(state, pageShortcuts, paragraphs = []) {
  const help = /** @type {HTMLDialogElement} */ (byId("help"));
  const switchTheme = () => {
    state.prefer({ theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark" });
  };
  /** @type {Shortcut[]} */
  const shortcuts = [
    ...pageShortcuts,
    { key: "t", does: "Light or dark", run: switchTheme },
    { key: "?", does: "This help", run: () => help.showModal() },
  ];
  for (const { key, does } of shortcuts) {
    byId("keys").append(element("dt", {}, element("kbd", {}, key)), element("dd", {}, does));
  }

  byId("keys").before(...paragraphs.map((paragraph) => element("p", {}, paragraph)));
  byId("theme").addEventListener("click", switchTheme);
  byId("show-help").addEventListener("click", () => help.showModal());
  for (const dialog of document.querySelectorAll("dialog")) closeOnClickOutside(dialog);
  darkPreferred.addEventListener("change", () => state.adjust({}));
  addEventListener("keydown", (event) => {
    const typing = event.target instanceof Element && event.target.matches("input:not([type=checkbox]), select");
    // Some keyboards need AltGr for "[", which also counts as Ctrl and Alt.
    const modified = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (typing || modified || document.querySelector("dialog[open]")) return;
    const shortcut = shortcuts.find(({ key }) => key === event.key);
    if (shortcut) event.preventDefault();
    shortcut?.run();
  });
}

/** @param {HTMLDialogElement} dialog */
function closeOnClickOutside(dialog) {
  dialog.addEventListener("click", ({ target, offsetX: x, offsetY: y }) => {
    if (target === dialog && (x < 0 || y < 0 || x > dialog.offsetWidth || y > dialog.offsetHeight)) dialog.close();
  });
}

export function focusView() {
  const candidates = [...byId("view").querySelectorAll("[tabindex]")];
  /** @type {HTMLElement | undefined} */ (candidates.find(canHoldFocus))?.focus({ preventScroll: true });
}

/**
 * Makes a row of buttons of which one is pressed.
 * @param {string} id
 * @param {[value: string, label: string][]} choices
 * @param {(value: string) => void} onChoose
 * @returns {(value: string) => void} shows which is pressed
 */
export function choiceButtons(id, choices, onChoose) {
  const buttons = choices.map(([value, label]) => element("button", { value }, label));
  for (const button of buttons) button.addEventListener("click", () => onChoose(button.value));
  byId(id).replaceChildren(...buttons);
  return (value) =>
    buttons.forEach((button) => button.setAttribute("aria-pressed", `${button.value === value}`));
}

/**
 * Runs a page, and shows why if it cannot start.
 * @param {() => void | Promise<void>} start
 */
export async function startPage(start) {
  try {
    await start();
    keepFocus(focusView);
    focusView();
    document.body.dataset.ready = "true";
  } catch (error) {
    showHeading({ title: "This page cannot be shown", alerts: [String(error)], statement: [], warnings: [], hints: [] });
    throw error;
  }
}
