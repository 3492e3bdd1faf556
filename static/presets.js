// Saved system prompts with their sampling. The panel of a proxied run has none, since its client brings its own.
import { byId } from "./dom.js";
import { ask } from "./server.js";
import { moveSetup, setup } from "./settings.js";

const REFUSED = "preset-refused";

/** @type {Map<string, Setup>} */
let presets = new Map();

/** @returns {void} */
function watchPresets() {
  const picker = byId("presets", HTMLSelectElement);
  const name = byId("preset-name", HTMLInputElement);

  /** @type {(request: Frame, beside: string | null) => Promise<void>} */
  const update = async (request, beside) => {
    const result = await ask(request, beside);
    if (!result) return;
    presets = new Map(Object.entries(result.data));
    picker.replaceChildren(picker.options[0], ...[...presets.keys()].map((each) => new Option(each)));
    picker.value = presets.has(name.value.trim()) ? name.value.trim() : "";
  };
  const save = () => update({ type: "save_preset", text: name.value, setup: setup() }, REFUSED);

  byId("more-settings").addEventListener("toggle", () => update({ type: "presets" }, null));
  byId("save-preset").addEventListener("click", save);
  byId("remove-preset").addEventListener("click", () => update({ type: "remove_preset", text: name.value }, REFUSED));
  name.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    save();
  });
  picker.addEventListener("change", () => {
    name.value = picker.value;
    moveSetup(presets.get(picker.value) ?? {});
  });
}

if (document.getElementById("setup")) watchPresets();
