// A browser drops the keyboard's focus when its element is removed, hidden or disabled. This puts it back, so that
// no view has to.

/** @param {Element | null} candidate */
export function canHoldFocus(candidate) {
  return candidate instanceof HTMLElement && candidate.getClientRects().length > 0 && !candidate.matches(":disabled");
}

/**
 * What was made in its place, with the same id or data-key; else the next button; else what holds it.
 * @param {HTMLElement[]} path from the element that had the focus up to the body
 */
function focusHeir([lost, ...ancestors]) {
  const twin = lost.id ? `#${CSS.escape(lost.id)}` : `[data-key="${CSS.escape(lost.dataset.key ?? "")}"]`;
  const siblings = [...(lost.parentElement?.children ?? [])];
  const candidates = [
    ...(ancestors.find((ancestor) => ancestor.isConnected)?.querySelectorAll(twin) ?? []),
    ...siblings.slice(siblings.indexOf(lost) + 1).filter((sibling) => sibling.matches("button")),
    ...ancestors.filter((ancestor) => ancestor.hasAttribute("tabindex")),
  ];
  return /** @type {HTMLElement | undefined} */ (candidates.find(canHoldFocus));
}

/** @param {() => void} focusView the last resort */
export function keepFocus(focusView) {
  /** @type {HTMLElement[]} */
  let path = [];
  addEventListener("focusin", (event) => {
    path = event.composedPath().filter((target) => target instanceof HTMLElement);
  });
  new MutationObserver(() => {
    if (path.length === 0 || canHoldFocus(path[0])) return;
    const heir = focusHeir(path);
    if (heir) heir.focus({ preventScroll: true });
    else focusView();
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden", "disabled", "open", "class"] });

  // A click on plain text leaves the focus nowhere, and one on a switch leaves it where arrows mean nothing.
  addEventListener("keydown", (event) => {
    const { target, key } = event;
    const hasNoUse = target instanceof Element && target.matches("body, :is(.line, .choices, label) > :is(button, [type=checkbox])");
    if (!hasNoUse || event.defaultPrevented || !key.startsWith("Arrow")) return;
    if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    focusView();
    if (document.activeElement === target) return;
    if (!document.activeElement?.dispatchEvent(new KeyboardEvent("keydown", event))) event.preventDefault();
  });
}
