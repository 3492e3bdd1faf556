// The store for the chat page's state. Other modules read it, change it through these functions, and draw it.
// What was typed or set goes to the browser's storage, and what is being read to the address, so both outlive a reload.
import { byId, randomKey } from "./dom.js";
import { claimRecord, claimUnlisted, dropUnusedFiles, saveRecord } from "./storage.js";

/** The id of the element that shows errors about the draft, and those that have no other place. */
export const COMPOSER = "refused";

const NO_ROOM = "The browser has no room to keep this draft, so a reload would lose it. Send it, or copy it.";

/** @type {Draft} */
const EMPTY = { text: "", files: [] };

/** What the server rendered. It is a copy, since other modules keep the attributes up to date. */
const rendered = { ...byId("chat").dataset };
const query = new URLSearchParams(location.search);

/** @type {State} */
const current = {
  conversation: rendered.conversation ?? "",
  seq: Number(rendered.seq),
  at: Number(rendered.at),
  view: query.get("view") === "model",
  connection: "opening",
  activity: rendered.state ?? "idle",
  drafts: [EMPTY],
  sent: [],
  moved: {},
  panel: false,
  proposal: null,
  placing: false,
  refusals: {},
  unopened: "",
  engine: byId("trouble").textContent,
  held: [],
  ...claimRecord(rendered.conversation ?? ""),
};

/** @type {Readonly<State>} */
export const state = current;

/** @type {{names: (keyof State)[], draw: () => void}[]} */
const watchers = [];

/**
 * Calls draw now, and whenever one of these parts of the state has changed.
 * @param {(keyof State)[]} names
 * @param {() => void} draw
 * @returns {void}
 */
export function watch(names, draw) {
  watchers.push({ names, draw });
  draw();
}

/**
 * @param {Partial<State>} changes
 * @returns {void}
 */
function change(changes) {
  const all = /** @type {(keyof State)[]} */ (Object.keys(changes));
  const changed = all.filter((name) => changes[name] !== current[name]);
  Object.assign(current, changes);
  for (const { names, draw } of watchers) if (changed.some((name) => names.includes(name))) draw();
}

/**
 * Sets the parts that depend on no other.
 * @type {(changes: Partial<Omit<State, keyof Kept | "refusals">>) => void}
 */
export const set = change;

// The draft.

/** @returns {Draft} the one in the message box. Drafts are a stack: an edit is pushed on the draft it interrupts. */
export function draft() {
  return state.drafts.at(-1) ?? EMPTY;
}

/**
 * @param {Partial<Draft>} changes
 * @returns {void}
 */
export function write(changes) {
  change({ drafts: state.drafts.with(-1, { ...draft(), ...changes }) });
}

/**
 * Puts a request in the box, or brings back the edit of it that was begun.
 * @param {Pick<Edit, "seq" | "original" | "files">} request
 * @returns {void}
 */
export function beginEdit(request) {
  const edit = { ...request, branch: state.at || request.seq, drop: [] };
  const begun = state.drafts.find((each) => each.edit?.seq === edit.seq);
  const others = state.drafts.filter((each) => each !== begun && !isUntouchedEdit(each));
  change({ drafts: [...others, begun ?? { text: edit.original, files: [], edit }] });
}

/**
 * @param {Draft} each
 * @returns {boolean}
 */
export function isUntouchedEdit({ text, files, edit }) {
  return text === edit?.original && files.length + edit.drop.length === 0;
}

/** @returns {Draft[]} the drafts without the one in the box */
function draftsBelow() {
  return draft().edit ? state.drafts.slice(0, -1) : [EMPTY];
}

/** @returns {void} */
export function cancelEdit() {
  if (draft().edit) change({ drafts: draftsBelow() });
}

// The outbox: messages that were sent, until the server has stored them.

/** @returns {void} */
export function send() {
  const message = { ...draft(), key: randomKey(), branch: draft().edit?.branch ?? state.at };
  change({ drafts: draftsBelow(), sent: [...state.sent, message] });
  dismiss(COMPOSER);
}

/**
 * Forgets a message that is stored. It has made its branch the active one, so the page goes to the end of that.
 * @param {string | undefined} key
 * @returns {void}
 */
export function acknowledge(key) {
  if (state.sent.some((message) => message.key === key)) change({ sent: sentBesides(key), at: 0 });
}

/**
 * Makes a message a draft again, ahead of anything that has been typed since.
 * @param {Draft & {key?: string}} message
 * @returns {void}
 */
export function putBack(message) {
  const since = state.drafts.find((each) => each.edit?.seq === message.edit?.seq);
  const back = {
    text: [message.text, since?.text].filter(Boolean).join("\n\n"),
    files: [...message.files, ...(since?.files ?? [])],
    edit: message.edit,
  };
  const drafts = since ? state.drafts.map((each) => (each === since ? back : each)) : [...state.drafts, back];
  change({ drafts, sent: sentBesides(message.key) });
}

/**
 * Puts back a message that was refused.
 * @param {string} key
 * @param {string} reason
 * @param {string} [cause]
 * @returns {void}
 */
export function restoreDraft(key, reason, cause) {
  const message = state.sent.find((each) => each.key === key);
  if (!message) return;
  putBack(message);
  refuse(COMPOSER, reason, cause);
}

/**
 * @param {string | undefined} key
 * @returns {Sent[]}
 */
function sentBesides(key) {
  return state.sent.filter((message) => message.key !== key);
}

// The settings.

/**
 * @param {Moves} moves by field; undefined puts a field back to the value in force
 * @returns {void}
 */
export function move(moves) {
  const all = Object.entries({ ...state.moved, ...moves });
  change({ moved: Object.fromEntries(all.filter(([, value]) => value !== undefined)) });
}

// Refusals.

/**
 * @param {string} beside the id of the element that shows it
 * @param {string} reason
 * @param {string} [cause] the error's code, by which it is dismissed once that has passed
 * @returns {void}
 */
export function refuse(beside, reason, cause) {
  if (state.refusals[beside]?.reason === reason) return;
  change({ refusals: { ...state.refusals, [beside]: { reason, cause } } });
}

/**
 * @param {string} cause
 * @returns {void}
 */
export function dismissAll(cause) {
  for (const [beside, refusal] of Object.entries(state.refusals)) if (refusal.cause === cause) dismiss(beside);
}

/**
 * @param {string} beside
 * @returns {void}
 */
export function dismiss(beside) {
  if (!(beside in state.refusals)) return;
  const refusals = { ...state.refusals };
  delete refusals[beside];
  change({ refusals });
}

// The address, and the storage.

/** @returns {string} the conversation in the address. A new chat gets there once it holds or may hold something. */
function addressed() {
  const begun = rendered.conversation || state.seq > 0 || state.sent.length > 0;
  return begun ? state.conversation : "";
}

/**
 * @param {string} conversation
 * @returns {string} the address of its page, as it is being read here
 */
export function addressOf(conversation) {
  const search = new URLSearchParams();
  if (state.at) search.set("at", String(state.at));
  const found = state.at && state.at === Number(rendered.at) && query.get("q");
  if (found) search.set("q", found);
  if (state.view) search.set("view", "model");
  const project = query.get("project");
  if (project && !conversation) search.set("project", project);
  return (conversation ? `/c/${conversation}` : "/") + (search.size ? `?${search}` : "");
}

/**
 * @param {boolean} held
 * @returns {void}
 */
function save(held) {
  const { drafts, sent, moved } = state;
  const typed = drafts.some(({ text, files, edit }) => text || files.length || edit);
  const unlisted = rendered.temporary !== "true" && !byId("thread").querySelector("[data-role]");
  const kept = typed || sent.length || Object.keys(moved).length ? { drafts, sent, moved, unlisted } : null;
  if (!saveRecord(addressed(), kept, held) && typed) refuse(COMPOSER, NO_ROOM);
}

/** @returns {void} */
export function forgetAll() {
  change({ drafts: [EMPTY], sent: [], moved: {} });
}

watch(["conversation", "seq", "sent", "at", "view"], () => {
  const address = addressOf(addressed());
  if (address === location.pathname + location.search) return;
  history.replaceState(null, "", address + (state.at ? location.hash : ""));
});
watch(["conversation", "seq", "drafts", "sent", "moved"], () => save(true));

let fileCount = 0;
watch(["drafts", "sent"], () => {
  const files = [...state.drafts, ...state.sent].flatMap((each) => each.files);
  if (files.length < fileCount) dropUnusedFiles(files);
  fileCount = files.length;
});

if (!rendered.conversation) claimUnlisted(putBack);

addEventListener("pagehide", () => save(false));
addEventListener("pageshow", ({ persisted }) => persisted && location.reload()); // restored from the back-forward cache
