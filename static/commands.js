// The commands that the message box takes. One stays in the box until it has been carried out.
import { byId, toast } from "./dom.js";
import { propose } from "./revisions.js";
import { ask, askHere } from "./server.js";
import { auditIsOn } from "./settings.js";
import { COMPOSER, draft, refuse, set, state, write } from "./state.js";

/** @typedef {(text: string) => unknown} Command takes its argument, and returns or resolves to its success */

/** @type {Record<string, Command>} */
const COMMANDS = {
  audit() {
    const audit = !auditIsOn();
    return announce({ type: "settings", settings: { audit } }, `Audit mode is ${audit ? "on" : "off"}.`);
  },
  compact: () => askAndGoToEnd({ type: "compact" }, COMPOSER),
  continue: () => askAndGoToEnd({ type: "continue" }, COMPOSER),
  help() {
    byId("help").showPopover();
    return true;
  },
  new: () => leaveFor("/"),
  pin: (text) => propose({ type: "pin", text }, COMPOSER, "Pin this note?"),
  regenerate: () => askAndGoToEnd({ type: "regenerate" }, COMPOSER),
  rename: (text) => ask({ type: "rename", text }, COMPOSER),
  rule: (text) => announce({ type: "rule", text }, "The rule is added."),
  search: (text) => leaveFor(`/history?q=${encodeURIComponent(text)}`),
  system: (text) => announce({ type: "setup", setup: { system: text } }, "The system prompt is set."),
};

/** What some commands cannot do without. Bare, they would erase what is set. */
const NEEDS = new Map([["pin", "note"], ["rename", "title"], ["rule", "rule"], ["system", "prompt"]]);

/** The draft that was last held back for starting like a command. */
let doubted = "";

/** @type {Set<string>} the commands that are under way, as they were typed */
const running = new Set();

/**
 * @param {string} typed
 * @returns {{name: string, rest: string}}
 */
function split(typed) {
  const [start = "", name = ""] = typed.match(/^\/(\w+)(?:\s+|$)/) ?? [];
  return { name: name.toLowerCase(), rest: typed.slice(start.length) };
}

/**
 * @param {string} typed
 * @returns {{text: string, audit: boolean} | null} the message that it would send, or null if it is a command
 */
export function messageOf(typed) {
  const { name, rest } = split(typed);
  if (name === "audit" && rest) return { text: rest, audit: true };
  return Object.hasOwn(COMMANDS, name) ? null : { text: typed, audit: false };
}

/**
 * @param {string} typed
 * @returns {boolean} whether it is a command that takes what follows it as it stands, however long
 */
export function takesText(typed) {
  return NEEDS.has(split(typed).name);
}

/**
 * Holds back, once, a message that starts like a command. It may be meant, as in "/tmp is full".
 * @param {string} typed a message
 * @returns {boolean} whether it was held back
 */
export function isMistyped(typed) {
  const { name } = split(typed);
  if (!name || Object.hasOwn(COMMANDS, name) || typed === doubted) return false;
  doubted = typed;
  refuse(COMPOSER, `There is no command /${name}. Type / to list them, or send this again if it is for the model.`);
  return true;
}

/**
 * @param {string} typed a command
 * @returns {Promise<void>}
 */
export async function run(typed) {
  if (running.has(typed)) return;
  const { name, rest } = split(typed);
  if (takesText(typed) && !rest.trim()) {
    const fromFile = draft().files.length ? " To use an attached text, click it and put it in the message box." : "";
    return refuse(COMPOSER, `Type the ${NEEDS.get(name)} after /${name}.${fromFile}`);
  }
  running.add(typed);
  const worked = await COMMANDS[name](rest);
  running.delete(typed);
  if (worked && draft().text.startsWith(typed)) write({ text: draft().text.slice(typed.length) });
}

/**
 * Sends a request that takes effect at the end of the branch, and then shows that end.
 * @param {Frame} request
 * @param {string} beside
 * @returns {Promise<boolean>} whether it was accepted
 */
export async function askAndGoToEnd(request, beside) {
  const waits = request.type === "compact" && !["idle", "compacting"].includes(state.activity);
  const done = await (request.type === "switch" ? ask : askHere)(request, beside);
  if (done && waits) toast("Précis will compact once this reply has ended. Stop cancels both.");
  if (done) set({ at: 0 });
  return Boolean(done);
}

/**
 * @param {Frame} request
 * @param {string} news to show once it is done
 * @returns {Promise<boolean>}
 */
async function announce(request, news) {
  const done = await askHere(request, COMPOSER);
  if (done) toast(news);
  return Boolean(done);
}

/**
 * @param {string} address
 * @returns {boolean}
 */
function leaveFor(address) {
  location.assign(address);
  return true;
}
