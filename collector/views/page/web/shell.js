// What the profile page and the comparison page share: heading, theme, keys and help.
import { byId, element } from "./dom.js";

/** @typedef {{key: string, does: string, run: () => void}} Shortcut */
/** @typedef {{title: string, statement: string[], warnings: string[], hints: string[]}} Heading */

const darkPreferred = matchMedia("(prefers-color-scheme: dark)");
// More would push the graph off the screen; the rest are one click away.
const WARNINGS_SHOWN = 3;

/** @param {Heading} heading */
export function showHeading({ title, statement, warnings, hints }) {
  document.title = `${title} · prof`;
  byId("title").textContent = byId("title").title = title;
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
  const details = element("details", {}, element("summary", {}, summary));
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
 * @param {{adjust: (changes: {theme?: string}) => void}} state
 * @param {Shortcut[]} pageShortcuts
 * @param {string[]} [paragraphs] for the help
 */
export function connectShell(state, pageShortcuts, paragraphs = []) {
  const help = /** @type {HTMLDialogElement} */ (byId("help"));
  const switchTheme = () => {
    state.adjust({ theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark" });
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
  darkPreferred.addEventListener("change", () => state.adjust({}));
  addEventListener("keydown", (event) => {
    const typing =
      event.target instanceof Element && event.target.matches("input:not([type=checkbox]), select");
    if (typing || help.open || event.ctrlKey || event.metaKey || event.altKey) return;
    const shortcut = shortcuts.find(({ key }) => key === event.key);
    if (shortcut) event.preventDefault();
    shortcut?.run();
  });
}

export function focusView() {
  const inView = ":scope > [tabindex]:not([hidden]), :scope > :not([hidden]) [tabindex]";
  /** @type {HTMLElement | null} */ (byId("view").querySelector(inView))?.focus();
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
    focusView();
    document.body.dataset.ready = "true";
  } catch (error) {
    showHeading({ title: "This page cannot be shown", statement: [], warnings: [String(error)], hints: [] });
    throw error;
  }
}
