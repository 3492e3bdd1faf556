// The model picker, and the question whether the chat may go to a hosted service. The server draws both.
import { byId } from "./dom.js";
import { scrollToEnd } from "./reading.js";
import { askHere, on } from "./server.js";
import { COMPOSER } from "./state.js";
import { afterDrawing, redraw } from "./thread.js";

/** @returns {void} */
export function askForConsent() {
  redraw("consent", "models").then(scrollToEnd);
}

/**
 * Makes the picker show the model in use, whatever was chosen in it.
 * @returns {void}
 */
function showModelInUse() {
  for (const option of byId("models").querySelectorAll("option")) {
    if (option.defaultSelected) option.selected = true;
  }
}

byId("models").addEventListener("change", async ({ target }) => {
  if (!(target instanceof HTMLSelectElement)) return;
  const done = await askHere({ type: "setup", setup: { model: target.value } }, COMPOSER);
  if (!done) showModelInUse();
});

on("entry", ({ kind }) => kind === "setup" && redraw("models", "consent"));
on("gauge", (gauge) => {
  const isAsking = byId("consent").querySelector(".consent") !== null;
  if (gauge.awaits_consent && !isAsking) askForConsent();
  else if (!gauge.awaits_consent && isAsking) redraw("models", "consent");
  else if (byId("model").textContent !== gauge.basis.rules.model.name) redraw("models");
});
afterDrawing(showModelInUse);
