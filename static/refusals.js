// Shows each refusal beside the thing that was refused, until it is dismissed or that thing is tried again.
import { byId, cloneTemplate, setText } from "./dom.js";
import { COMPOSER, dismiss, refuse, state, watch } from "./state.js";
import { afterDrawing } from "./thread.js";

/** @type {Map<string, Element>} by the id of what they stand beside */
const notes = new Map();

/**
 * @param {string} beside
 * @returns {Element}
 */
function newNote(beside) {
  const note = cloneTemplate("refusal");
  note.querySelector("button")?.addEventListener("click", () => {
    dismiss(beside);
    byId("composer").focus();
  });
  notes.set(beside, note);
  return note;
}

/** @returns {void} */
function draw() {
  for (const [beside, note] of notes) {
    if (beside in state.refusals) continue;
    note.remove();
    notes.delete(beside);
  }
  for (const [beside, { reason }] of Object.entries(state.refusals)) {
    const note = notes.get(beside) ?? newNote(beside);
    const wanted = document.getElementById(beside);
    const holder = wanted && !wanted.hidden ? wanted : byId(COMPOSER); // its row may have left the thread
    setText(note.children[0], reason);
    if (note.parentNode === holder) continue;
    holder.append(note);
    note.scrollIntoView({ block: "nearest" });
  }
}

// A form that was posted, and refused, comes back with the page.
const posted = byId(COMPOSER).textContent;
byId(COMPOSER).replaceChildren();
if (posted) refuse(COMPOSER, posted);

watch(["refusals"], draw);
afterDrawing(draw);
