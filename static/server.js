// Requests and events over the WebSocket. Every request has a key, by which its answer or error is matched to it.
import { byId, randomKey } from "./dom.js";
import { Socket } from "./socket.js";
import { dismiss, draft, refuse, set, state, watch } from "./state.js";

/** Causes of refusals: the code of an error, and one for a request that never reached the server. */
export const ENGINE_NOT_READY = "engine_not_ready";
export const UNREACHABLE = "unreachable";

const NOT_SENT = "Précis cannot be reached, so nothing was done. Try again when it is back.";
const CUT_OFF = "The connection was lost before Précis answered. If this has not been done, try again.";
const NEEDS_ENGINE = "Nothing was done, since that needs the engine.";
const OPEN_KEY = "open";

/** @type {Map<string, ((frame: Frame) => void)[]>} */
const listeners = new Map();
/** @type {Map<string, {frame: Frame, beside: string | null, resolve: (answer: Frame | null) => void}>} by key */
const unanswered = new Map();

const socket = new Socket(
  () => {
    const { project } = byId("chat").dataset;
    return { type: "open", key: OPEN_KEY, conversation: state.conversation, after: state.seq, project };
  },
  receive,
);

/** @returns {void} */
export function connect() {
  socket.connect();
}

/**
 * Listens for the server's frames, and for `closed` and `unopened`, which is an error that refuses the conversation.
 * An error that answers `ask` is not passed on.
 * @param {string} type
 * @param {(frame: Frame) => void} listener
 * @returns {void}
 */
export function on(type, listener) {
  listeners.set(type, [...(listeners.get(type) ?? []), listener]);
}

/**
 * @param {Frame} frame
 * @returns {boolean} whether it went out
 */
export function transmit(frame) {
  return state.connection === "open" && socket.send(frame);
}

/**
 * @param {Frame} request anything but a message
 * @param {string | null} beside the id of the element that is to show a refusal, if the user is to know of one
 * @returns {Promise<Frame | null>} the answer, or null if it was refused
 */
export function ask(request, beside) {
  const frame = { ...request, key: randomKey() };
  if (beside) dismiss(beside);
  return new Promise((resolve) => {
    unanswered.set(frame.key, { frame, beside, resolve });
    byId("chat").dataset.asking = "true";
    if (state.connection !== "opening" && !transmit(frame)) fail(frame.key, NOT_SENT, UNREACHABLE);
  });
}

/**
 * Like `ask`, but for the branch that is being read.
 * @param {Frame} request
 * @param {string | null} beside
 * @returns {Promise<Frame | null>}
 */
export function askHere(request, beside) {
  return ask({ ...request, branch: state.at }, beside);
}

/**
 * @param {string} key
 * @param {Frame | null} answer
 * @returns {void}
 */
function finish(key, answer) {
  unanswered.get(key)?.resolve(answer);
  unanswered.delete(key);
  byId("chat").dataset.asking = String(unanswered.size > 0);
}

/**
 * @param {string} key
 * @param {string} reason
 * @param {string} [cause]
 * @returns {void}
 */
function fail(key, reason, cause) {
  const beside = unanswered.get(key)?.beside;
  if (beside) refuse(beside, cause === ENGINE_NOT_READY && state.engine ? NEEDS_ENGINE : reason, cause);
  finish(key, null);
}

/**
 * @param {Frame} frame
 * @returns {void}
 */
function receive(frame) {
  if (unanswered.has(frame.key)) {
    if (frame.type === "error") fail(frame.key, frame.text, frame.code);
    else finish(frame.key, frame);
    return;
  }
  const type = frame.type === "error" && frame.key === OPEN_KEY ? "unopened" : frame.type;
  for (const listener of listeners.get(type) ?? []) listener(frame);
}

on("opened", (frame) => {
  for (const early of unanswered.values()) socket.send(early.frame);
  set({ conversation: frame.conversation, connection: "open" });
});
for (const type of ["closed", "unopened"]) {
  on(type, () => {
    set({ connection: "lost" });
    for (const key of unanswered.keys()) fail(key, CUT_OFF);
  });
}

// The gauge counts a message that would go where the draft would, so the server is told where that is.
const END = JSON.stringify({ branch: 0 });
let told = END;
watch(["connection", "drafts", "at"], async () => {
  const { edit } = draft();
  const place = edit ? { branch: edit.branch, seq: edit.seq, drop: edit.drop } : { branch: state.at };
  const wanted = JSON.stringify(place);
  if (state.connection !== "open") told = END; // as every new socket starts
  if (state.connection !== "open" || wanted === told) return;
  told = wanted;
  set({ placing: true });
  await ask({ type: "place", ...place }, null);
  if (told === wanted || state.connection !== "open") set({ placing: false });
});
