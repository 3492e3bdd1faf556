// Keeps the server-rendered parts of the page up to date. An entry that extends the thread brings its own HTML. After
// any other change the page is fetched again, and the stale parts are morphed to match it.
import { byId, load, parse } from "./dom.js";
import { morph, morphChildren } from "./morph.js";
import { on } from "./server.js";
import { addressOf, set, state, watch } from "./state.js";

/** The parts that show the rules, those that depend on the branch, and those that name the conversation. */
const RULES = ["rules", "open-rules"];
const BRANCH = ["thread", "queue", "ending", "settings", "account", ...RULES];
const NAMES = ["recent", "title", "about"];

/** The last entry that the thread has been drawn for. */
let seq = state.seq;
/** @type {Set<string>} the ids of the parts that wait for a fresh copy of the page */
const stale = new Set();
/** @type {string[]} the ids of the parts whose copy is being fetched */
let fetched = [];
/** @type {Promise<void> | undefined} */
let fetching;
/** @type {(() => void)[]} */
const drawListeners = [];

/**
 * @param {() => void} listener is called whenever a part has been redrawn
 * @returns {void}
 */
export function afterDrawing(listener) {
  drawListeners.push(listener);
}

/** @returns {Promise<void>} resolves when nothing is waiting to be drawn */
export async function drawn() {
  await fetching;
}

/**
 * @param {...string} ids
 * @returns {Promise<void>}
 */
export function redraw(...ids) {
  for (const id of ids) stale.add(id);
  fetching ??= Promise.resolve().then(fetchStale); // later, so that all calls during one event share a fetch
  byId("chat").dataset.drawing = "true";
  return fetching;
}

/** @returns {Promise<void>} */
async function fetchStale() {
  while (stale.size) {
    fetched = [...stale];
    stale.clear();
    const address = addressOf(state.conversation);
    const page = await load(address);
    const outdated = address !== addressOf(state.conversation);
    if (page && !outdated) copyFrom(page);
    else for (const id of fetched) stale.add(id);
    if (!page) break; // the server is away, and the next connection tries again
  }
  fetched = [];
  fetching = undefined;
  byId("chat").dataset.drawing = "false";
}

/**
 * @param {Document} page
 * @returns {void}
 */
function copyFrom(page) {
  if (fetched.includes("title")) document.title = page.title;
  if (fetched.includes("thread")) seq = Number(page.getElementById("chat")?.dataset.seq);
  for (const id of fetched) {
    const fresh = page.getElementById(id);
    const inUse = id === "about" && byId(id).querySelector("[open]"); // it may show why a name was refused
    const isInAnother = fetched.some((other) => other !== id && byId(other).contains(byId(id)));
    if (fresh && !inUse && !isInAnother) morphChildren(byId(id), fresh);
  }
  for (const listener of drawListeners) listener();
}

/**
 * @param {Frame} frame an entry
 * @returns {boolean} whether its HTML alone brings the thread up to date
 */
function extendsThread(frame) {
  const redrawing = stale.has("thread") || fetched.includes("thread");
  const onAnotherBranch = document.querySelector("form#later") !== null;
  const takesBack = frame.kind === "revision" || frame.kind === "withdrawal";
  return (frame.parent ?? 0) === seq && frame.seq === seq + 1 && !redrawing && !onAnotherBranch && !takesBack;
}

/**
 * Puts the HTML of an entry in its place.
 * @param {Frame} frame
 * @returns {void}
 */
function place(frame) {
  seq = frame.seq;
  if (frame.kind === "message" && frame.key) {
    document.querySelector(`[data-queued="${CSS.escape(frame.key)}"]`)?.remove();
  }
  for (const element of [...parse(frame.html).children]) {
    const old = document.getElementById(element.id);
    const before = element.getAttribute("data-before");
    if (old) {
      morph(old, element);
    } else if (before) {
      element.toggleAttribute("open", Boolean(frame.replaces));
      document.getElementById(before)?.before(element);
    } else if (element.id === `e${seq}` && frame.kind === "queued") {
      byId("queue").append(element);
    } else if (element.id === `e${seq}` && !document.getElementById("later")) {
      byId("thread").append(element);
    }
  }
  for (const listener of drawListeners) listener();
}

on("entry", (frame) => {
  const isFirstRequest = frame.role === "user" && !document.querySelector("#thread .request");
  set({ seq: frame.seq });
  if (extendsThread(frame)) place(frame);
  else if (frame.seq > seq) redraw(...BRANCH);
  const movesTotals = frame.role === "assistant" || frame.kind === "compaction";
  if (movesTotals && byId("account").checkVisibility()) redraw("account");
  if (frame.kind === "settings" || frame.kind === "setup") redraw("settings");
  if (frame.kind === "undo") redraw("queue");
  if (["rule", "compaction", "undo", "setup"].includes(frame.kind)) redraw(...RULES);
  if (state.view) redraw("view");
  if (isFirstRequest) redraw(...NAMES);
});
on("unquoted", () => redraw("thread"));
on("title", () => redraw(...NAMES));
addEventListener("visibilitychange", () => document.hidden || redraw("recent")); // other tabs may have changed it
on("gauge", () => state.view && redraw("view"));
on("status", showEnding);
on("opened", showEnding);

/**
 * @param {Frame} status
 * @returns {void}
 */
function showEnding(status) {
  const ending = byId("ending");
  const copyIsOutdated = fetched.includes("ending");
  if (status.state !== "idle") ending.replaceChildren();
  else if (status.unfinished || ending.childElementCount || state.at) redraw("ending");
  if (copyIsOutdated) redraw("ending");
}

let shown = { at: state.at, view: state.view, connection: state.connection };
watch(["at", "view", "connection"], () => {
  const { at, view, connection } = state;
  if (at !== shown.at) redraw(...BRANCH, "about");
  if (view !== shown.view) redraw("view", "about");
  if (connection === "open" && shown.connection === "lost") redraw(...BRANCH, ...NAMES);
  shown = { at, view, connection };
  byId("switch-view").ariaChecked = String(view);
  byId("view").hidden = !view;
  byId("thread").hidden = view;
});
