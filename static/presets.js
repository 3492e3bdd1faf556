import { byId } from "./dom.js";
import { setup, showSetup } from "./settings.js";

const picker = byId("presets", HTMLSelectElement);
const name = byId("preset-name", HTMLInputElement);

/** @type {Map<string, Setup>} */
let presets = new Map();

/**
 * @param {Record<string, Setup>} saved
 * @returns {void}
 */
export function showPresets(saved) {
  presets = new Map(Object.entries(saved));
  picker.replaceChildren(picker.options[0], ...[...presets.keys()].map((each) => new Option(each)));
  picker.value = presets.has(name.value.trim()) ? name.value.trim() : "";
}

/**
 * @param {(frame: Frame) => boolean} send
 * @returns {void}
 */
export function watchPresets(send) {
  const save = () => send({ type: "save_preset", text: name.value, setup: setup() });
  byId("setup").addEventListener("toggle", () => send({ type: "presets" }));
  byId("save-preset").addEventListener("click", save);
  byId("remove-preset").addEventListener("click", () => send({ type: "remove_preset", text: name.value }));
  name.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    save();
  });
  picker.addEventListener("change", () => {
    name.value = picker.value;
    showSetup(presets.get(picker.value) ?? {});
  });
}
