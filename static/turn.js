// Shows the work that is under way: its state, the reply that is arriving, and a call that waits for approval.
import { byId, parse, say } from "./dom.js";
import { mendChildren } from "./mend.js";
import { on } from "./server.js";
import { dismiss, set, state, watch } from "./state.js";

/** Where the failure of a turn is shown. */
export const TURN = "failure";

/** Milliseconds for which a button that has come under the pointer does nothing: longer than any double click. */
const SETTLING = 600;

const partial = byId("partial");

/**
 * @param {Iterable<HTMLButtonElement>} buttons
 * @returns {void}
 */
function holdOff(buttons) {
  for (const button of buttons) {
    button.disabled = true;
    setTimeout(() => (button.disabled = false), SETTLING);
  }
}

/**
 * @param {Frame} status
 * @returns {void}
 */
function showStatus(status) {
  if (state.activity === "idle" && status.state !== "idle") dismiss(TURN);
  set({ activity: status.state });
  say(byId("activity"), status.label);
  say(byId("progress"), "");
  partial.replaceChildren();
}

on("status", showStatus);
on("opened", (frame) => {
  showStatus(frame);
  byId("approval").replaceChildren(); // one that still waits comes again
});
on("entry", ({ kind }) => kind === "message" && partial.replaceChildren());
on("progress", ({ label }) => say(byId("progress"), label));
on("partial", ({ html }) => {
  say(byId("progress"), "");
  mendChildren(partial, parse(html));
});
on("approval", ({ html = "" }) => {
  byId("approval").replaceChildren(parse(html));
  holdOff(byId("approval").querySelectorAll("button"));
});

watch(["activity"], () => (byId("chat").dataset.state = state.activity));
byId("stop").addEventListener("click", () => holdOff([byId("compact", HTMLButtonElement)])); // it takes Stop's place
