// What the draft would recall. Only the server can match by meaning, so it is asked once typing pauses.
import { on, transmit } from "./server.js";

const DEBOUNCE_MS = 300; // milliseconds
const RETRY_MS = 1500; // while the server is still embedding the conversation

/** @type {{text: string, frame: GaugeFrame, key: string, changed: () => void, passages?: object[]} | undefined} */
let asked;
let timer = 0;
let questions = 0;

/**
 * Returns the passages if the server has sent them. Else it asks, and calls `changed` when they are known.
 * @param {string} text
 * @param {GaugeFrame} frame the count that the draft would be added to
 * @param {() => void} changed
 * @returns {object[] | undefined}
 */
export function recalledBy(text, frame, changed) {
  if (asked?.text === text && asked.frame === frame) return asked.passages;
  clearTimeout(timer);
  asked = undefined;
  if (!frame.basis.embeds || !text.trim()) return undefined;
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
    asked.passages = data.passages;
    asked.changed();
  } else {
    askAfter(RETRY_MS);
  }
});
