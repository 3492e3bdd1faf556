// Delivers the outbox, and shows its messages as pending. Each is retried on every new connection, with the same
// idempotency key, until the server has stored or refused it.
import { messageOf } from "./commands.js";
import { byId, cloneTemplate } from "./dom.js";
import { on, transmit } from "./server.js";
import { acknowledge, restoreDraft, state, watch } from "./state.js";
import { contentOf } from "./storage.js";
import { drawn } from "./thread.js";

/** @type {Set<string>} the keys that have gone out on this connection */
const transmitted = new Set();
let sending = false;

/** @returns {void} */
export function sendAgain() {
  transmitted.clear();
  sendAll();
}

/** @returns {Promise<void>} */
async function sendAll() {
  if (sending) return;
  sending = true;
  while (state.connection === "open") {
    const message = state.sent.find(({ key }) => !transmitted.has(key));
    if (!message) break;
    try {
      const frame = await frameOf(message);
      if (!transmit(frame)) break;
      transmitted.add(message.key);
    } catch (error) {
      restoreDraft(message.key, error instanceof Error ? error.message : String(error));
    }
  }
  sending = false;
}

/**
 * @param {Sent} message
 * @returns {Promise<Frame>}
 */
async function frameOf({ key, branch, text, files, edit }) {
  const attachments = await Promise.all(files.map(attachmentOf));
  const frame = { type: "send", key, branch, ...messageOf(text), attachments };
  return edit ? { ...frame, type: "edit", seq: edit.seq, drop: edit.drop } : frame;
}

/**
 * @param {DraftFile} file
 * @returns {Promise<{name: string, encoding?: string, data: string}>} with its content in base64
 */
async function attachmentOf(file) {
  const { name, encoding } = file;
  const content = await contentOf(file);
  return new Promise((resolve, reject) => {
    const fail = () => reject(new Error(`${name} can no longer be read. Remove it, and attach it again.`));
    if (!content) return fail();
    const reader = new FileReader();
    reader.onload = () => resolve({ name, encoding, data: String(reader.result).split(";base64,")[1] ?? "" });
    reader.onerror = fail;
    reader.readAsDataURL(content);
  });
}

/**
 * @param {Sent} message
 * @returns {Element}
 */
function pending({ text, files }) {
  const article = cloneTemplate("pending-message");
  const [bubble, note] = article.children;
  bubble.children[0].textContent = [...files.map(({ name }) => `[${name}]`), text].join("\n").trim();
  note.textContent = state.connection === "lost" ? "Will be sent when Précis is back" : "Sending…";
  return article;
}

watch(["connection"], sendAgain);
watch(["sent"], sendAll);
watch(["sent", "connection"], () => byId("pending").replaceChildren(...state.sent.map(pending)));

for (const type of ["entry", "stored"]) {
  on(type, async ({ key }) => {
    if (!state.sent.some((message) => message.key === key)) return;
    transmitted.add(key); // another connection may have sent it
    await drawn(); // so that it is never off the screen
    acknowledge(key);
  });
}
