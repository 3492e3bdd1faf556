// What the draft would recall, and the tools that it would be offered. Only the server can match by meaning, and has the
// tools and the other chats, so it is asked once typing pauses.
import { on, transmit } from "./server.js";

const DEBOUNCE_MS = 300; // milliseconds
const RETRY_MS = 1500; // while the server is still embedding the conversation

/** @type {{text: string, frame: GaugeFrame, key: string, changed: () => void, foreseen?: Foreseen} | undefined} */
let asked;
let timer = 0;
let questions = 0;

/**
 * Returns the server's answer if it has come. Else it asks, and calls `changed` when that is known.
 * @param {string} text
 * @param {GaugeFrame} frame the count that the draft would be added to
 * @param {() => void} changed
 * @returns {Foreseen | undefined}
 */
export function recalledBy(text, frame, changed) {
  if (asked?.text === text && asked.frame === frame) return asked.foreseen;
  clearTimeout(timer);
  asked = undefined;
  const { embeds, rules } = frame.basis;
  if (!(embeds || rules.deferral || rules.memory?.searches) || !text.trim()) return undefined;
  questions += 1;
  asked = { text, frame, key: `recall-${questions}`, changed };
  askAfter(DEBOUNCE_MS);
  return undefined;
}

/**
 * @param {number} wait
 * @returns {void}
 */
function askAfter(wait) {
  timer = window.setTimeout(() => transmit({ type: "recall", text: asked?.text, key: asked?.key }), wait);
}

on("result", ({ key, data }) => {
  if (!asked || key !== asked.key) return;
  if (data.settled) {
    asked.foreseen = { recalled: data.passages, offer: data.offer };
    asked.changed();
  } else {
    askAfter(RETRY_MS);
  }
});
