// Shows the work that is under way: its state, the reply that is arriving, and a call that waits for approval.
import { byId, parse, setText } from "./dom.js";
import { morphChildren } from "./morph.js";
import { on } from "./server.js";
import { dismiss, set, state, watch } from "./state.js";

/** Where the failure of a turn is shown. */
export const TURN = "failure";

/** How long a button that appears under the pointer is disabled, so that a double click cannot hit it. */
const CLICK_GUARD_MS = 600;

const partial = byId("partial");

/**
 * @param {Iterable<HTMLButtonElement>} buttons
 * @returns {void}
 */
function disableBriefly(buttons) {
  for (const button of buttons) {
    button.disabled = true;
    setTimeout(() => (button.disabled = false), CLICK_GUARD_MS);
  }
}

/**
 * @param {Frame} status
 * @returns {void}
 */
function showStatus(status) {
  if (state.activity === "idle" && status.state !== "idle") dismiss(TURN);
  set({ activity: status.state });
  setText(byId("activity"), status.label);
  setText(byId("progress"), "");
  partial.replaceChildren();
}

on("status", showStatus);
on("opened", (frame) => {
  showStatus(frame);
  byId("approval").replaceChildren(); // one that still waits comes again
});
on("entry", ({ kind }) => kind === "message" && partial.replaceChildren());
/** The label is that of a reading in parts, which goes on while its reply arrives. */
let inParts = false;
on("progress", ({ label, part }) => {
  inParts = Boolean(part);
  setText(byId("progress"), label);
});
on("partial", ({ html }) => {
  if (!inParts) setText(byId("progress"), "");
  morphChildren(partial, parse(html));
});
on("approval", ({ html = "" }) => {
  byId("approval").replaceChildren(parse(html));
  disableBriefly(byId("approval").querySelectorAll("button"));
});

watch(["activity"], () => (byId("chat").dataset.state = state.activity));

/**
 * Compact and Stop take each other's place, and the second click of a double click is meant for neither.
 * @returns {void}
 */
export function guardAgainstSecondClick() {
  disableBriefly([byId("compact", HTMLButtonElement), byId("stop", HTMLButtonElement)]);
}
