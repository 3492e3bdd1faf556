// The chat page. state.js owns what the user has typed, set and sent, server.js carries it to the server, and every
// other module draws one part of the page from those two. This one handles forms, keys and errors.
import "./chips.js";
import "./encodings.js";
import "./files.js";
import "./presets.js";
import "./preview.js";
import "./refusals.js";
import "./rule_drafts.js";
import "./summary.js";
import "./trouble.js";
import { closeCommands, listsCommands } from "./command_list.js";
import { askAndGoToEnd } from "./commands.js";
import { submit } from "./composer.js";
import { byId, toast } from "./dom.js";
import { askForConsent } from "./models.js";
import { hold } from "./outbox.js";
import { withdraw } from "./queue.js";
import { scrollToEnd } from "./reading.js";
import { cancelProposal, propose } from "./revisions.js";
import { ask, askHere, connect, ENGINE_NOT_READY, on } from "./server.js";
import { closePanel } from "./settings.js";
import { Startup } from "./startup.js";
import {
  cancelEdit, COMPOSER, draft, forgetAll, restoreDraft, isUntouchedEdit, refuse, set, state, watch,
} from "./state.js";
import { drawn, redraw } from "./thread.js";
import { guardAgainstSecondClick, TURN } from "./turn.js";

const chat = byId("chat");
const startup = new Startup(() => ask({ type: "retry" }, TURN));

/**
 * Forgets the conversation and leaves it, unless that would take what is being typed off the screen.
 * @returns {void}
 */
function leaveDeleted() {
  const box = byId("composer", HTMLTextAreaElement);
  const typed = box.value;
  forgetAll();
  if (!typed.trim()) return location.assign("/history");
  box.value = typed;
  box.readOnly = true;
  set({ unopened: "This conversation has been deleted. Copy your draft if you want it, and start a new chat." });
}

on("deleted", leaveDeleted);
on("unopened", ({ code }) => code === "not_found" && leaveDeleted());
on("notice", ({ text }) => toast(text));
on("engine", ({ ready }) => startup.engineIs(ready));
on("error", ({ code, key, text }) => {
  const isOutage = code === ENGINE_NOT_READY && state.engine; // which has its own line
  if (isOutage && key) hold(key);
  else if (isOutage) startup.hold();
  else if (key) restoreDraft(key, text, code);
  else if (code === "not_allowed") askForConsent();
  else refuse(TURN, text, code);
});
watch(["conversation"], () => (chat.dataset.conversation = state.conversation));

// Every form in the chat also works without JavaScript. With it, the form's fields become a frame.
chat.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement)) return;
  event.preventDefault();
  const fields = Object.fromEntries(new FormData(form, event.submitter));
  const { type, id, allow, seq, text } = fields;
  const request = { type: String(type), seq: Number(seq ?? 0) };
  const beside = form.closest("#thread > *")?.id ?? (form.closest("#ending") ? TURN : COMPOSER);
  if (form.matches(".revise")) return void propose({ ...request, text }, beside, form.dataset.question ?? "");
  if (form.matches(".withdraw")) return void withdraw(form, request);
  if (type === "rule") return void askHere({ type, id, text }, "rules").then((done) => done && form.reset());
  if (type === "share_rule") return void ask({ type, text }, "rules").then(() => redraw("rules"));
  if (type === "exclude") {
    return void ask({ type, source: { conversation: fields.source, seq: Number(fields.source_seq) } }, beside);
  }
  if (type === "allow") return void askHere({ type, text }, beside);
  if (type === "setup") return void askHere({ type, setup: { model: fields.model } }, beside);
  if (type === "pin") return void askHere({ ...request, text }, beside);

  if (type === "stop" || type === "compact") guardAgainstSecondClick();
  if (type === "send") submit();
  else if (type === "stop" || type === "approve") ask({ type, id, allow: allow === "true" }, beside);
  else askAndGoToEnd(request, beside).then((accepted) => accepted && scrollToEnd());
  if (!form.closest("#thread")) scrollToEnd();
  byId("composer").focus();
});

// Esc closes the innermost thing that is open, and stops the reply only if nothing is. It never discards what was
// typed. It listens in the capture phase, before the same key has closed a menu.
addEventListener(
  "keydown",
  (event) => {
    if (event.key !== "Escape" || event.isComposing || event.repeat) return;
    if (document.querySelector(".more[open], .legend[open], :popover-open, dialog[open]")) return;
    if (listsCommands()) closeCommands();
    else if (state.proposal) cancelProposal();
    else if (state.panel) closePanel();
    else if (isUntouchedEdit(draft())) cancelEdit();
    else if (state.activity !== "idle") ask({ type: "stop" }, COMPOSER);
    else if (draft().edit) toast("Your edit has changes. To discard them, press the × beside “Editing your message”.");
  },
  true,
);

byId("switch-view").addEventListener("click", (event) => {
  event.preventDefault();
  set({ view: !state.view });
  drawn().then(scrollToEnd);
});

connect();
