// The chat page: it joins the socket to the thread, the composer and the gauge.
import { Composer } from "./composer.js";
import { byId, parse, refresh, say, toast } from "./dom.js";
import { showPresets, watchPresets } from "./presets.js";
import { Previewer } from "./preview.js";
import { Revisions } from "./revisions.js";
import { changes, inForce, showDefaults, showSettings, watchSettings } from "./settings.js";
import { Socket } from "./socket.js";
import { Startup } from "./startup.js";
import { follow, place, showPartial } from "./thread.js";

const HELP = `/compact, /pin NOTE, /audit [QUESTION], /regenerate, /continue, /system PROMPT, /rename TITLE, /search WORDS, /new.
Enter sends, Shift+Enter breaks the line, Esc stops, ↑ edits your last message, Ctrl+K searches, Ctrl+Shift+O starts a new chat.`;

const chat = byId("chat");
const viewSwitch = byId("switch-view");
let conversation = chat.dataset.conversation ?? "";
let seq = Number(chat.dataset.seq);
let opened = false;
let redrawing = false;

const composer = new Composer(() => `draft:${location.pathname}`, () => previewer.update());
const previewer = new Previewer(() => ({ conversation, draft: composer.text, attached: composer.attached, changes: JSON.stringify(changes()) }));
const revisions = new Revisions(send);
const startup = new Startup(() => send({ type: "retry" }));
const socket = new Socket(() => ({ type: "open", conversation, after: seq }), (frame) => handlers[frame.type]?.(frame));

/** @type {Record<string, (frame: Frame) => void>} */
const handlers = {
  opened(frame) {
    [conversation, opened] = [frame.conversation, true];
    chat.dataset.conversation = conversation;
    handlers.status(frame);
    handlers.approval({ type: "approval" });
    say(byId("trouble"), "");
    composer.unsure.forEach(send);
  },
  closed() {
    opened = false;
    say(byId("trouble"), "The connection to Précis is lost. Trying again…");
  },
  entry(frame) {
    const follows = (frame.parent ?? 0) === seq; // else another branch has become the active one
    seq = frame.seq;
    composer.settle(frame.key, false);
    if (follows && !redrawing) place(frame);
    else redraw();
    if (frame.role === "user" && location.pathname === "/") {
      history.replaceState(null, "", `/c/${conversation}`);
      refresh(`/c/${conversation}`, ["recent", "title", "about"]);
    }
  },
  title: () => refresh(`/c/${conversation}`, ["recent", "title", "about"]),
  deleted: () => location.assign("/history"),
  stored: (frame) => composer.settle(frame.key, false),
  partial(frame) {
    say(byId("progress"), "");
    showPartial(frame.html);
  },
  progress: (frame) => say(byId("progress"), frame.label),
  approval: (frame) => byId("approval").replaceChildren(parse(frame.html ?? "")),
  status(frame) {
    chat.dataset.state = frame.state;
    say(byId("activity"), frame.label);
    say(byId("progress"), "");
    showPartial("");
    byId("retry").hidden = !frame.unfinished;
    previewer.update();
  },
  gauge(frame) {
    const gauge = /** @type {Frame & GaugeFrame} */ (frame);
    say(byId("model"), gauge.basis.rules.model.name);
    showSettings(gauge.basis.rules.policy);
    showDefaults(gauge.basis.rules.model.sampling);
    previewer.rebase(gauge);
    showView();
    showAccount();
  },
  engine(frame) {
    say(byId("trouble"), frame.text);
    startup.engineIs(frame.ready);
  },
  result: (frame) => showPresets(frame.data), // the page asks for nothing else
  cost: (frame) => revisions.show(frame.text),
  notice: (frame) => toast(frame.text),
  error(frame) {
    composer.settle(frame.key, true);
    toast(frame.code === "engine_not_ready" && startup.hold() ? "Your message will be answered once the model is ready." : frame.text);
  },
};

/**
 * @param {Frame} frame
 * @returns {boolean} whether it went out
 */
function send(frame) {
  if (opened && socket.send(frame)) return true;
  if (frame.type !== "send") toast("Précis cannot be reached. Try again in a moment.");
  return false;
}

/**
 * Fetches the thread anew, and again if entries came meanwhile.
 * @returns {Promise<void>}
 */
async function redraw() {
  if (redrawing) return;
  redrawing = true;
  for (let drawn = -1; drawn !== seq; ) {
    drawn = seq;
    await refresh(`/c/${conversation}`, ["thread", "queue"]);
  }
  if (chat.dataset.state === "idle") showPartial("");
  redrawing = false;
}

/** @returns {void} */
function submit() {
  const [, name, rest] = composer.text.match(/^\/(\w+)(?:\s+([^]*))?$/) ?? [];
  if (name === "audit" && rest) return void send(composer.take({ text: rest, audit: true }));
  const command = new Map(Object.entries(commands(rest ?? ""))).get(name?.toLowerCase());
  if (!command) return void send(composer.take());
  composer.text = "";
  command();
}

/**
 * @param {string} text what follows the command's name
 * @returns {Record<string, () => unknown>} the slash commands
 */
function commands(text) {
  return {
    audit: () => send({ type: "settings", settings: { audit: !inForce().audit } }) && toast(`Audit mode is ${inForce().audit ? "off" : "on"}.`),
    compact: () => send({ type: "compact" }),
    continue: () => send({ type: "continue" }),
    help: () => toast(HELP),
    new: () => location.assign("/"),
    pin: () => revisions.propose({ type: "pin", text }),
    regenerate: () => send({ type: "regenerate" }),
    rename: () => send({ type: "rename", text }),
    search: () => location.assign(`/history?q=${encodeURIComponent(text)}`),
    system: () => send({ type: "setup", setup: { system: text } }) && toast("The system prompt is set."),
  };
}

/** @returns {void} */
function showAccount() {
  if (!byId("settings").hidden) refresh(`/c/${conversation}`, ["account"]);
}

/** @returns {Promise<void>} */
async function showView() {
  const on = viewSwitch.ariaChecked === "true";
  if (on) await refresh(`/c/${conversation}?view=model`, ["view"]);
  if (on !== (viewSwitch.ariaChecked === "true")) return;
  byId("view").hidden = !on;
  byId("thread").hidden = on;
}

// Every form in the chat also works without JavaScript. With it, the form's fields become a frame.
chat.addEventListener("submit", (event) => {
  if (!(event.target instanceof HTMLFormElement)) return;
  event.preventDefault();
  const { type, id, allow, seq, text } = Object.fromEntries(new FormData(event.target, event.submitter));
  if (event.target.matches(".revise")) return revisions.propose({ type: String(type), seq: Number(seq), text });
  if (type === "pin") return void (send({ type, seq: Number(seq), text }) && event.submitter?.replaceWith("pinned"));
  if (type !== "send") send({ type: String(type), id, allow: allow === "true", seq: Number(seq ?? 0) });
  else if (composer.filled) submit();
  follow();
  byId("composer").focus();
});

chat.addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.matches("[data-edit]")) composer.edit(target);
});

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && chat.dataset.state !== "idle") send({ type: "stop" });
});

document.getElementById("model-picker")?.addEventListener("change", () => send({ type: "setup", setup: { model: byId("model-picker", HTMLSelectElement).value } }));

viewSwitch.addEventListener("click", (event) => {
  event.preventDefault();
  viewSwitch.ariaChecked = String(viewSwitch.ariaChecked !== "true");
  showView().then(follow);
});

watchSettings(() => previewer.update(), send);
watchPresets(send);
byId("open-settings").addEventListener("click", showAccount);
