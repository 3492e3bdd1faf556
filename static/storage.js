// Persists drafts, unsent messages and unapplied settings. Each page load has its own record in localStorage, so that
// two tabs never overwrite each other. Files are too large for that, and go to IndexedDB.
import { randomKey } from "./dom.js";

const RECORD = /^kept:(\w*):/;
/** How long after its last change a record stays with a tab that never released it, as after a crash. */
const LEASE_MS = 60 * 60 * 1000;

/** @typedef {Kept & {at: number, held: boolean, unlisted?: boolean}} KeptRecord */

const visit = randomKey();
/** The name of this visit's record. */
let own = "";

/** @type {Map<string, Blob>} the files that this page has added or loaded, by id */
const files = new Map();
/** @type {Promise<IDBDatabase> | undefined} */
let database;

/**
 * @template T
 * @param {() => T} use
 * @returns {T | undefined} undefined if the browser forbids storage, or has no room, or a record is damaged
 */
export function tryOrUndefined(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}

/** @returns {string[]} */
function names() {
  return tryOrUndefined(() => Object.keys(localStorage)) ?? [];
}

/**
 * @param {string} name
 * @returns {any}
 */
function read(name) {
  return tryOrUndefined(() => JSON.parse(localStorage.getItem(name) ?? ""));
}

/**
 * @param {string} name
 * @returns {string | undefined} the conversation that a record is for: "" for a new chat, undefined if it is no record
 */
function ownerOf(name) {
  return name.match(RECORD)?.[1];
}

/**
 * @param {KeptRecord} record
 * @returns {boolean} whether no tab has it
 */
function isReleased(record) {
  return !record.held || Date.now() > record.at + LEASE_MS;
}

/**
 * Hands over what was left in chats that never got a message. No list has those, so the user cannot go back to them.
 * @param {(draft: Draft) => void} take must keep it in this page's record
 * @returns {Promise<void>}
 */
export async function claimUnlisted(take) {
  for (const name of names().filter((each) => ownerOf(each) && read(each)?.unlisted)) {
    const response = await fetch(`/api/conversations/${ownerOf(name)}`).catch(() => null);
    const isEmpty = response?.status === 404 || (response?.ok && (await response.json()).messages === 0);
    /** @type {KeptRecord | undefined} */
    const record = read(name); // another tab may have come first
    if (!isEmpty || !record || !isReleased(record)) continue;
    for (const { text, files } of [...record.sent, ...record.drafts].reverse()) take({ text, files });
    localStorage.removeItem(name);
  }
}

/**
 * Claims this tab's earlier record for a conversation, or else the newest one that another tab has released.
 * @param {string} conversation "" for a new chat
 * @returns {Partial<Kept>}
 */
export function claimRecord(conversation) {
  const previous = tryOrUndefined(() => sessionStorage.getItem(`kept:${conversation}`));
  const records = names()
    .filter((name) => ownerOf(name) === conversation)
    .map((name) => ({ name, record: read(name) }))
    .filter(({ record }) => record?.drafts?.length)
    .sort((a, b) => b.record.at - a.record.at);
  const taken = records.find(({ name }) => name === previous) ?? records.find(({ record }) => isReleased(record));
  if (!taken) return {};
  own = taken.name; // so that the next write replaces it
  const { drafts, sent, moved } = taken.record;
  return { drafts, sent, moved };
}

/**
 * Replaces this visit's record.
 * @param {string} conversation "" for a new chat
 * @param {(Kept & {unlisted: boolean}) | null} kept null if there is nothing to keep
 * @param {boolean} held false releases it, so that another tab may claim it
 * @returns {boolean} whether it could be written
 */
export function saveRecord(conversation, kept, held) {
  const name = `kept:${conversation}:${visit}`;
  const write = () => {
    if (own && (own !== name || !kept)) localStorage.removeItem(own);
    own = kept ? name : "";
    if (!kept) return true;
    localStorage.setItem(name, JSON.stringify({ ...kept, at: Date.now(), held }));
    sessionStorage.setItem(`kept:${conversation}`, name);
    return true;
  };
  return tryOrUndefined(write) ?? !kept;
}

/**
 * Removes what is kept for conversations that have been deleted, wherever that was done.
 * @returns {Promise<void>}
 */
export async function removeStaleRecords() {
  const others = [...new Set(names().map(ownerOf))].filter((id) => id && location.pathname !== `/c/${id}`);
  for (const id of others) {
    const response = await fetch(`/api/conversations/${id}`).catch(() => null);
    if (response?.status !== 404) continue;
    const isStale = (/** @type {string} */ name) => ownerOf(name) === id && !read(name)?.unlisted; // that was only swept
    for (const name of names().filter(isStale)) localStorage.removeItem(name);
  }
  await dropUnusedFiles();
}

/**
 * @param {string} name
 * @param {Blob} content
 * @returns {DraftFile} what stands for it in a record
 */
export function keepFile(name, content) {
  const id = randomKey();
  files.set(id, content);
  inDatabase((store) => store.put(content, id));
  return { id, name, size: content.size };
}

/**
 * @param {DraftFile} file
 * @returns {Promise<Blob | undefined>} undefined if the browser has not kept it
 */
export async function contentOf({ id }) {
  const content = files.get(id) ?? (await inDatabase((store) => store.get(id)));
  if (content) files.set(id, content);
  return content;
}

/**
 * @param {DraftFile[]} [used] by this page, whose own record may have found no room
 * @returns {Promise<void>}
 */
export async function dropUnusedFiles(used) {
  if (used) {
    for (const id of files.keys()) if (!used.some((file) => file.id === id)) files.delete(id);
  }
  /** @type {string[]} */
  const stored = (await inDatabase((store) => store.getAllKeys())) ?? [];
  const records = names().map((name) => (RECORD.test(name) ? localStorage.getItem(name) : ""));
  const unused = stored.filter((id) => !files.has(id) && !records.some((record) => record?.includes(id)));
  await Promise.all(unused.map((id) => inDatabase((store) => store.delete(id))));
}

/**
 * @param {(store: IDBObjectStore) => IDBRequest} use
 * @returns {Promise<any>} undefined if it fails
 */
async function inDatabase(use) {
  try {
    database ??= openDatabase();
    const transaction = (await database).transaction("files", "readwrite");
    const request = use(transaction.objectStore("files"));
    transaction.commit(); // at once, since the page may be about to close
    return await resultOf(request);
  } catch {
    return undefined;
  }
}

/** @returns {Promise<IDBDatabase>} */
function openDatabase() {
  const request = indexedDB.open("precis");
  request.onupgradeneeded = () => request.result.createObjectStore("files");
  return resultOf(request);
}

/**
 * @param {IDBRequest} request
 * @returns {Promise<any>}
 */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
