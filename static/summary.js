// Keeps a summary that is being rewritten through a reload. It lasts as long as the tab, or until it is saved.
import { byId } from "./dom.js";
import { cancelProposal } from "./revisions.js";
import { state } from "./state.js";
import { tryOrUndefined } from "./storage.js";
import { afterDrawing } from "./thread.js";

const BOX = ".revise textarea";

/**
 * @param {Element} box
 * @returns {string} a saved summary is another entry, so it has another name
 */
function nameOf(box) {
  return `summary:${state.conversation}:${box.closest(".marker")?.id}`;
}

/** @returns {void} */
function restoreTyped() {
  const box = byId("thread").querySelector(BOX);
  const typed = box && tryOrUndefined(() => sessionStorage.getItem(nameOf(box)));
  if (!(box instanceof HTMLTextAreaElement) || !typed || box.value === typed) return;
  box.value = typed;
  for (const fold of [box.closest("details"), box.closest(".marker")]) fold?.setAttribute("open", "");
}

byId("thread").addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLTextAreaElement) || !target.matches(BOX)) return;
  tryOrUndefined(() => sessionStorage.setItem(nameOf(target), target.value));
  if (state.proposal?.request.type === "summary") cancelProposal(); // it would save the words as they were
});

restoreTyped();
afterDrawing(restoreTyped);
