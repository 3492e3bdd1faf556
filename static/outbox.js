// Delivers the outbox, and shows its messages as pending. Each is retried on every new connection, with the same
// idempotency key, until the server has stored or refused it.
import { messageOf } from "./commands.js";
import { byId, cloneTemplate, setText } from "./dom.js";
import { on, transmit } from "./server.js";
import { acknowledge, putBack, restoreDraft, set, state, watch } from "./state.js";
import { contentOf } from "./storage.js";
import { drawn } from "./thread.js";

/** @type {Set<string>} the keys that have gone out on this connection */
const transmitted = new Set();
let sending = false;

/**
 * Keeps a message that the engine could not take, until that is back.
 * @param {string} key
 * @returns {void}
 */
export function hold(key) {
  set({ held: [...state.held, key] });
}

/**
 * @param {Iterable<string>} keys
 * @returns {void}
 */
function sendAgain(keys) {
  for (const key of [...keys]) transmitted.delete(key);
  set({ held: [] });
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
function pending(message) {
  const article = cloneTemplate("pending-message");
  const [bubble, note] = article.children;
  const [label, withdraw] = note.children;
  const isHeld = state.held.includes(message.key);
  setText(bubble.children[0], [...message.files.map(({ name }) => `[${name}]`), message.text].join("\n").trim());
  const waitsFor = state.connection === "lost" ? "Précis is back" : isHeld && "the engine is ready";
  setText(label, waitsFor ? `Will be sent when ${waitsFor}` : "Sending…");
  withdraw.toggleAttribute("hidden", !isHeld); // any other may be stored already
  withdraw.addEventListener("click", () => {
    putBack(message);
    byId("composer").focus();
  });
  return article;
}

watch(["connection"], () => sendAgain(transmitted));
watch(["engine"], () => state.engine || sendAgain(state.held));
watch(["sent"], sendAll);
watch(["sent", "connection", "held"], () => byId("pending").replaceChildren(...state.sent.map(pending)));

for (const type of ["entry", "stored"]) {
  on(type, async ({ key }) => {
    if (!state.sent.some((message) => message.key === key)) return;
    transmitted.add(key); // another connection may have sent it
    await drawn(); // so that it is never off the screen
    acknowledge(key);
  });
}
