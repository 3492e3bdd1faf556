// Brings the entry that the address names into view, unfolded, and keeps it there while formulas and pictures above it
// take their room. If a search has led here, its first marked word is in view too.
import { byId } from "./dom.js";
import { state } from "./state.js";

// The address without its fragment is a link too. With it, the style sheet marks the entry.
if (state.at && !location.hash) location.replace(`#e${state.at}`);

const scroller = byId("scroller");
const linked = document.getElementById(location.hash.slice(1));

let landing = linked?.parentElement === byId("thread");

/** @returns {boolean} whether the page has opened at an entry, and the reader has done nothing since */
export function isLanding() {
  return landing;
}

/**
 * @param {HTMLElement} entry
 * @returns {void}
 */
function land(entry) {
  const marks = [...entry.querySelectorAll("mark")];
  const word = marks.find((mark) => !mark.closest("summary")) ?? marks[0];
  const folds = entry instanceof HTMLDetailsElement ? [entry] : entry.querySelectorAll(":scope > .call");
  for (const fold of [...folds, word?.closest("details")]) fold?.setAttribute("open", "");

  const holding = new ResizeObserver(() => {
    entry.scrollIntoView({ block: "start" });
    if (word && !isUncovered(word)) word.scrollIntoView({ block: "center", inline: "center" });
  });
  holding.observe(scroller);
  holding.observe(scroller.children[0]);
  const release = () => {
    landing = false;
    holding.disconnect();
  };
  for (const type of ["wheel", "pointerdown", "keydown", "submit"]) {
    addEventListener(type, release, { once: true, capture: true, passive: true });
  }
}

/**
 * @param {Element} word
 * @returns {boolean} whether it is on the screen, and not scrolled out of a box
 */
function isUncovered(word) {
  const [box] = word.getClientRects();
  return Boolean(box) && word.contains(document.elementFromPoint(box.left + box.width / 2, box.bottom - 1));
}

if (linked && landing) land(linked);
