// A card for each thing that goes with the draft. A click opens a file, and its × removes it, which can be undone.
import { byId, cloneTemplate, setText, toast } from "./dom.js";
import { showDraftFile, showSentFile } from "./file_preview.js";
import { cancelEdit, draft, isUntouchedEdit, putBack, watch, write } from "./state.js";
import { contentOf, keepFile } from "./storage.js";

/**
 * @param {Element} card
 * @param {() => unknown} remove
 * @returns {Element} the card
 */
function removable(card, remove) {
  card.querySelector(".remove")?.addEventListener("click", () => {
    remove();
    byId("composer").focus();
  });
  return card;
}

/**
 * @param {string} name
 * @param {() => unknown} open
 * @param {() => unknown} remove
 * @returns {Element}
 */
function fileCard(name, open, remove) {
  const card = cloneTemplate("chip");
  const [opener, remover] = card.children;
  setText(opener.children[1], name);
  opener.addEventListener("click", open);
  remover.ariaLabel = `Remove ${name}`;
  return removable(card, remove);
}

/**
 * Holds on to the content of files that are about to leave the draft, and so the storage.
 * @param {DraftFile[]} files
 * @returns {() => Promise<DraftFile[]>} stores them again
 */
function forUndo(files) {
  const contents = Promise.all(files.map(contentOf));
  return async () => {
    const blobs = await contents;
    return files.flatMap((file, i) => (blobs[i] ? { ...file, ...keepFile(file.name, blobs[i]) } : []));
  };
}

/**
 * @param {DraftFile} file
 * @returns {void}
 */
function removeFile(file) {
  const again = forUndo([file]);
  write({ files: draft().files.filter((each) => each.id !== file.id) });
  toast(`${file.name} is removed.`, () => again().then((back) => write({ files: [...draft().files, ...back] })));
}

/** @returns {void} */
function discardEdit() {
  const edited = draft();
  const again = forUndo(edited.files);
  cancelEdit();
  if (isUntouchedEdit(edited)) return;
  toast("Your edit is discarded.", async () => putBack({ ...edited, files: await again() }));
}

/**
 * @param {Edit} edit
 * @returns {Element[]} its own card, and those of the files that it keeps from the message
 */
function editCards(edit) {
  const own = removable(cloneTemplate("editing-chip"), discardEdit);
  own.setAttribute("data-seq", String(edit.seq));
  const kept = edit.files.filter(({ seq }) => !edit.drop.includes(seq));
  const drop = (/** @type {number} */ seq) => write({ edit: { ...edit, drop: [...edit.drop, seq] } });
  return [own, ...kept.map((file) => fileCard(file.name, () => showSentFile(file), () => drop(file.seq)))];
}

/** @type {Partial<Draft>} what the cards show */
let shown = {};

watch(["drafts"], () => {
  const { files, edit } = draft();
  if (files === shown.files && edit === shown.edit) return;
  shown = { files, edit };
  const own = files.map((file) => fileCard(file.name, () => showDraftFile(file), () => removeFile(file)));
  byId("chips").replaceChildren(...(edit ? editCards(edit) : []), ...own);
});
