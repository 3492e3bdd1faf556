// What the reader does in the thread without changing it: scrolling, copying, and opening a loss report.
import { byId, load, toast } from "./dom.js";
import { isLanding } from "./landing.js";
import { morph } from "./morph.js";
import { on } from "./server.js";

/** Pixels from the end within which the thread counts as scrolled to it. */
const NEAR_END = 8;

const scroller = byId("scroller");

/** Whether the thread auto-scrolls to new text. Scrolling up turns that off, and scrolling to the end turns it on. */
let following = !isLanding();
let lastTop = 0;

/** @returns {void} */
export function scrollToEnd() {
  following = true;
  scroller.scrollTop = scroller.scrollHeight;
}

scroller.addEventListener("scroll", () => {
  if (isLanding()) return;
  if (scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END) following = true;
  else if (scroller.scrollTop < lastTop) following = false;
  lastTop = scroller.scrollTop;
});

const resized = new ResizeObserver(() => following && scrollToEnd());
resized.observe(scroller);
resized.observe(scroller.children[0]);

scroller.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLElement)) return;
  const { copy: address } = target.dataset;
  if (target.closest("summary")) following = false;
  if (target.matches(".copy")) copy(target.nextElementSibling?.textContent ?? "");
  if (address) fetch(address).then((response) => response.text()).then(copy, () => toast("Précis cannot be reached."));
});

/**
 * @param {string} text
 * @returns {Promise<void>}
 */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    toast("Copied.");
  } catch {
    toast("The browser did not allow copying. Select the text instead.");
  }
}

/**
 * A loss report depends on the view as it is now, so it is fetched when it is opened, and whenever that has changed.
 * @param {EventTarget | null} fold
 * @returns {Promise<void>}
 */
async function showLoss(fold) {
  if (!(fold instanceof HTMLDetailsElement) || !fold.open || !fold.dataset.loss) return;
  const report = (await load(fold.dataset.loss))?.querySelector(".loss");
  if (!report || !fold.lastElementChild) return;
  fold.dataset.own = "";
  morph(fold.lastElementChild, report);
}

scroller.addEventListener("toggle", ({ target }) => showLoss(target), true);
on("gauge", () => document.querySelectorAll("[data-loss][open]").forEach(showLoss));
