// Keeps a summary that is being rewritten, through a reload and through the next summary, which takes its box away.
// It lasts as long as the tab, or until it is saved or discarded.
import { byId, cloneTemplate } from "./dom.js";
import { cancelProposal } from "./revisions.js";
import { state } from "./state.js";
import { tryOrUndefined } from "./storage.js";
import { afterDrawing } from "./thread.js";

const BOX = ".revise textarea";

/** @type {Map<string, Element>} the cards of the texts that have lost their box, by name */
const cards = new Map();
/** The name of the text that was typed in last, until the user turns to something else. */
let inHand = "";

/** @returns {string} the start of the names of this conversation's texts */
function prefix() {
  return `summary:${state.conversation}:`;
}

/**
 * @param {Element} box
 * @returns {string} a saved summary is another entry, so it has another name
 */
function nameOf(box) {
  return prefix() + box.closest(".marker")?.id;
}

/**
 * @param {string} name
 * @param {string} text "" to forget it
 * @returns {void}
 */
function keep(name, text) {
  tryOrUndefined(() => (text ? sessionStorage.setItem(name, text) : sessionStorage.removeItem(name)));
}

/** @returns {void} */
function draw() {
  const box = /** @type {HTMLTextAreaElement | null} */ (byId("thread").querySelector(BOX));
  const all = tryOrUndefined(() => Object.entries(sessionStorage)) ?? [];
  const boxless = new Map(all.filter(([name]) => name.startsWith(prefix())));
  for (const [name, text] of boxless) {
    const isSaved = text.trim() === box?.defaultValue.trim();
    const hasBox = box && name === nameOf(box);
    if (isSaved) keep(name, "");
    else if (hasBox) restore(box, text);
    if (isSaved || hasBox) boxless.delete(name);
  }
  for (const [name, card] of cards) {
    if (boxless.has(name)) continue;
    card.remove();
    cards.delete(name);
  }
  for (const [name, text] of boxless) if (!cards.has(name)) addCard(name, text);
}

/**
 * @param {HTMLTextAreaElement} box
 * @param {string} text
 * @returns {void}
 */
function restore(box, text) {
  if (box.value === text) return;
  box.value = text;
  for (const fold of [box.closest("details"), box.closest(".marker")]) fold?.setAttribute("open", "");
}

/**
 * @param {string} name
 * @param {string} text
 * @returns {void}
 */
function addCard(name, text) {
  const card = cloneTemplate("unsaved-summary");
  const [field] = card.getElementsByTagName("textarea");
  field.value = text;
  field.addEventListener("input", () => keep(name, field.value));
  card.querySelector("button")?.addEventListener("click", () => {
    keep(name, "");
    draw();
  });
  cards.set(name, card);
  byId("unsaved").append(card);
  if (name === inHand && document.activeElement === document.body) field.focus(); // so that the next keys are not lost
}

byId("thread").addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLTextAreaElement) || !target.matches(BOX)) return;
  inHand = nameOf(target);
  keep(inHand, target.value);
  if (state.proposal?.request.type === "summary") cancelProposal(); // it would save the words as they were
});

draw();
afterDrawing(draw);
