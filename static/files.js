// The ways in which a file joins the draft: chosen, pasted or dropped.
import { takesText } from "./commands.js";
import { byId } from "./dom.js";
import { COMPOSER, draft, refuse, write } from "./state.js";
import { keepFile } from "./storage.js";

/** Characters from which a paste becomes a file. */
const LONG_PASTE = 4000;
/** What one frame holds, once the bytes are base64. */
const MAX_MEGABYTES = 23;
const MAX_FILES = 20;

const box = byId("composer", HTMLTextAreaElement);
const picker = byId("files", HTMLInputElement);

/**
 * @param {File} file
 * @returns {string} why the draft cannot take it, or ""
 */
function rejectionReason(file) {
  const { files } = draft();
  const bytes = files.reduce((sum, { size }) => sum + size, file.size);
  if (box.disabled) return "another program holds this conversation";
  if (files.length >= MAX_FILES) return `one message may have ${MAX_FILES} files`;
  return bytes > MAX_MEGABYTES << 20 ? `one message may have ${MAX_MEGABYTES} MB of files` : "";
}

/**
 * @param {Iterable<File>} files
 * @returns {void}
 */
function attach(files) {
  const refusals = [];
  for (const file of files) {
    const reason = rejectionReason(file);
    if (reason) refusals.push(`${file.name} was not attached: ${reason}.`);
    else write({ files: [...draft().files, keepFile(file.name, file)] });
  }
  if (refusals.length) refuse(COMPOSER, refusals.join(" "));
}

byId("attach").addEventListener("click", () => picker.click());
picker.addEventListener("change", () => {
  attach([...(picker.files ?? [])]);
  picker.value = "";
});
box.addEventListener("paste", (event) => {
  const clipboard = event.clipboardData;
  if (!clipboard) return;
  const text = clipboard.getData("text/plain");
  // An office program copies a picture of its cells or paragraphs along with their text.
  const isRichText = text.trim() && clipboard.types.includes("text/html");
  const files = isRichText ? [] : [...clipboard.files];
  const isLong = text.length >= LONG_PASTE && !takesText(box.value.slice(0, box.selectionStart) + text);
  const asFile = new File([text], "Pasted text");
  if (isLong && !rejectionReason(asFile)) {
    event.preventDefault(); // else the browser puts the text in the box
    files.unshift(asFile);
  }
  attach(files);
});
addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (event.dataTransfer?.files.length) event.preventDefault();
  attach(event.dataTransfer?.files ?? []);
});
