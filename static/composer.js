// The message box, with a chip for each thing that goes with the draft.
import { messageOf, run } from "./commands.js";
import { byId, cloneTemplate } from "./dom.js";
import { beginEdit, cancelEdit, draft, send, watch, write } from "./state.js";

const box = byId("composer", HTMLTextAreaElement);

/** @returns {void} */
export function submit() {
  const { text, files } = draft();
  if (!messageOf(text)) run(text);
  else if (text.trim() || files.length) send();
}

/**
 * @param {Element | null | undefined} button a request's Edit button
 * @returns {void}
 */
function edit(button) {
  if (!(button instanceof HTMLElement)) return;
  beginEdit({
    seq: Number(button.dataset.edit),
    original: button.closest("article")?.querySelector(".plain")?.textContent ?? "",
    files: JSON.parse(button.dataset.files ?? "[]"),
  });
  box.focus();
}

/**
 * @param {string} label
 * @param {() => void} remove
 * @returns {Element}
 */
function chip(label, remove) {
  const button = cloneTemplate("chip");
  button.textContent = label;
  button.ariaLabel = `Remove: ${label}`;
  button.addEventListener("click", () => {
    remove();
    box.focus();
  });
  return button;
}

/**
 * @param {Edit} edit
 * @returns {Element[]} its own chip, and those of the files that it keeps from the message
 */
function editChips(edit) {
  const own = chip(`Editing #${edit.seq}, as a new branch`, cancelEdit);
  own.id = "editing";
  const kept = edit.files.filter(({ seq }) => !edit.drop.includes(seq));
  const drop = (/** @type {number} */ seq) => write({ edit: { ...edit, drop: [...edit.drop, seq] } });
  return [own, ...kept.map(({ seq, name }) => chip(name, () => drop(seq)))];
}

/** @type {Partial<Draft>} what the chips show */
let shown = {};

/** @returns {void} */
function draw() {
  const { text, files, edit } = draft();
  if (box.value !== text) box.value = text;
  if (files === shown.files && edit === shown.edit) return;
  shown = { files, edit };
  const own = files.map((file) => chip(file.name, () => write({ files: files.filter((each) => each !== file) })));
  byId("chips").replaceChildren(...(edit ? editChips(edit) : []), ...own);
}

// The box may have been typed in before this script came.
if (box.value && box.value !== draft().text) write({ text: [draft().text, box.value].filter(Boolean).join("\n\n") });
watch(["drafts"], draw);

box.addEventListener("input", () => write({ text: box.value }));
box.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (event.key === "ArrowUp" && !box.value && !draft().edit) {
    edit([...document.querySelectorAll("[data-edit]")].at(-1));
  } else if (event.key === "Enter" && !event.shiftKey) {
    event.preventDefault();
    byId("send").click();
  }
});
byId("thread").addEventListener("click", ({ target }) => {
  if (target instanceof Element) edit(target.closest("[data-edit]"));
});
