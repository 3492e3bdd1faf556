// Shows a file of the draft as the model would get it. The server reads it, as it will when the message is sent.
import { byId, setText } from "./dom.js";
import { draft, state, write } from "./state.js";
import { contentOf } from "./storage.js";

/** How many characters are shown, since a browser takes seconds to lay out a book. */
const MAX_SHOWN = 100_000;

const sheet = byId("file-preview");
const canvas = byId("file-picture", HTMLCanvasElement);
const toBox = byId("file-to-box");

/** @typedef {{text?: string, picture?: ImageBitmap, note?: string}} Content */

/** @type {object | undefined} the file that was last asked for */
let wanted;

/**
 * @param {{name: string}} file
 * @param {Promise<Content>} reading
 * @returns {Promise<string | undefined>} its text, if it has been shown and is whole
 */
async function show(file, reading) {
  wanted = file;
  setText(byId("file-title"), file.name);
  draw({ note: "Reading…" });
  sheet.showPopover();
  const content = await reading.catch(() => /** @type {Content} */ ({ note: "The file cannot be read now." }));
  if (wanted !== file) return undefined;
  draw(content);
  return content.text && content.text.length <= MAX_SHOWN ? content.text : undefined;
}

/**
 * @param {Content} content
 * @returns {void}
 */
function draw({ text = "", picture, note }) {
  const about = text.length > MAX_SHOWN ? "This is the start of what was read." : "This is what was read.";
  setText(byId("file-note"), note ?? (picture ? "" : about));
  setText(byId("file-text"), text.slice(0, MAX_SHOWN));
  byId("file-text").hidden = !text;
  toBox.hidden = true;
  canvas.hidden = !picture;
  if (!picture) return;
  Object.assign(canvas, { width: picture.width, height: picture.height });
  canvas.getContext("2d")?.drawImage(picture, 0, 0);
}

/**
 * @param {DraftFile} file
 * @returns {Promise<Content>}
 */
async function read(file) {
  const body = await contentOf(file);
  if (!body) return { note: "The browser no longer has this file. Remove it, and attach it again." };
  const picture = await createImageBitmap(body).catch(() => undefined);
  if (picture) return { picture };
  const query = new URLSearchParams({ name: file.name, encoding: file.encoding ?? "" });
  const { text, error } = await (await fetch(`/api/text?${query}`, { method: "POST", body })).json();
  return { text, note: error?.text };
}

/**
 * @param {DraftFile} file
 * @returns {Promise<void>}
 */
export async function showDraftFile(file) {
  const text = await show(file, read(file));
  if (!text) return;
  toBox.hidden = false;
  toBox.onclick = () => {
    write({ text: draft().text + text, files: draft().files.filter(({ id }) => id !== file.id) });
    sheet.hidePopover();
    byId("composer").focus();
  };
}

/**
 * @param {{seq: number, name: string}} file one that an edit keeps
 * @returns {Promise<unknown>}
 */
export function showSentFile(file) {
  const address = `/c/${state.conversation}`;
  const reading = async () => {
    const text = await (await fetch(`${address}/text/${file.seq}?heading=no`)).text();
    if (text) return { text };
    return { picture: await createImageBitmap(await (await fetch(`${address}/picture/${file.seq}/0`)).blob()) };
  };
  return show(file, reading());
}
