// The one line that says why nothing can be answered: the conversation, the connection or the engine is gone. It shows
// the state as it is now, and a refusal goes when its cause does.
import { byId, setText } from "./dom.js";
import { ENGINE_NOT_READY, on, UNREACHABLE } from "./server.js";
import { dismissAll, set, state, watch } from "./state.js";

const CONNECTION_LOST = "The connection to Précis is lost. Trying again…";

on("unopened", ({ code, text }) => code === "not_found" || set({ unopened: text }));
on("opened", () => {
  set({ unopened: "", engine: "" }); // an engine that is still away is told again
  dismissAll(UNREACHABLE);
});
on("engine", ({ text }) => {
  set({ engine: text ?? "" });
  dismissAll(ENGINE_NOT_READY);
});
watch(["activity"], () => dismissAll(state.activity === "idle" ? "busy" : ENGINE_NOT_READY));

watch(["unopened", "connection", "engine"], () => {
  const own = state.unopened || (state.connection === "lost" ? CONNECTION_LOST : "");
  byId("chat").dataset.connection = state.connection;
  byId("trouble").dataset.ofEngine = String(!own);
  setText(byId("trouble"), own || state.engine);
});
