// The message box and its keys.
import { steerCommands } from "./command_list.js";
import { isMistyped, messageOf, run } from "./commands.js";
import { byId } from "./dom.js";
import { beginEdit, draft, send, watch, write } from "./state.js";

const box = byId("composer", HTMLTextAreaElement);
/** A keyboard on the screen has no Shift+Enter, so there Enter starts a new line. */
const touchScreen = matchMedia("(pointer: coarse)");

/** @returns {void} */
export function submit() {
  const { text, files } = draft();
  if (!messageOf(text)) run(text);
  else if ((text.trim() || files.length) && !isMistyped(text)) send();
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

/** @returns {void} */
function draw() {
  if (box.value !== draft().text) box.value = draft().text;
}

// The box may have been typed in before this script came.
if (box.value && box.value !== draft().text) write({ text: [draft().text, box.value].filter(Boolean).join("\n\n") });
watch(["drafts"], draw);

box.addEventListener("input", () => write({ text: box.value }));
box.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const sends = event.ctrlKey || event.metaKey || !(event.shiftKey || touchScreen.matches);
  if (steerCommands(event)) {
    event.preventDefault();
  } else if (event.key === "ArrowUp" && !box.value && !draft().edit) {
    edit([...document.querySelectorAll("[data-edit]")].at(-1));
  } else if (event.key === "Enter" && sends) {
    event.preventDefault();
    if (!event.repeat) byId("send").click();
  }
});
byId("thread").addEventListener("click", ({ target }) => {
  if (target instanceof Element) edit(target.closest("[data-edit]"));
});
