// Saved system prompts with their sampling. Choosing one applies it, and the picker shows the one that is in force.
// The panel of a proxied run has none, since its client brings its own.
import { agreesTo, byId } from "./dom.js";
import { ask } from "./server.js";
import { applySetup, setup, setupInForce } from "./settings.js";
import { state, watch } from "./state.js";
import { afterDrawing } from "./thread.js";

const REFUSED = "preset-refused";

/** @type {Map<string, Setup>} */
let presets = new Map();

/**
 * @param {Setup} a
 * @param {Setup} b
 * @returns {boolean}
 */
function isSame(a, b) {
  const form = (/** @type {Setup} */ { system = "", sampling = {} }) =>
    JSON.stringify([system.trim(), Object.entries(sampling).sort()]);
  return form(a) === form(b);
}

/** @returns {HTMLSelectElement} */
function picker() {
  return byId("presets", HTMLSelectElement);
}

/** @returns {HTMLInputElement} */
function nameField() {
  return byId("preset-name", HTMLInputElement);
}

/** @returns {string} as the server stores it */
function typedName() {
  return nameField().value.trim().replace(/\s+/g, " ");
}

/** @returns {void} */
function showChosen() {
  const inForce = [...presets].filter(([, each]) => isSame(each, setupInForce())).map(([name]) => name);
  picker().value = inForce.find((name) => name === typedName()) ?? inForce[0] ?? "";
  byId("remove-preset").hidden = !picker().value;
}

/**
 * @param {Frame} request
 * @param {string | null} beside
 * @returns {Promise<boolean>} whether it was done
 */
async function update(request, beside) {
  const result = await ask(request, beside);
  if (!result) return false;
  presets = new Map(Object.entries(result.data));
  picker().replaceChildren(picker().options[0], ...[...presets.keys()].map((each) => new Option(each)));
  showChosen();
  return true;
}

/** @returns {Promise<void>} */
async function choose() {
  const name = picker().value;
  const { system } = setup();
  const isUnsaved = system.trim() && ![...presets.values()].some((each) => each.system?.trim() === system.trim());
  if (!isUnsaved || (await agreesTo("This chat's system prompt is not saved as a preset. Replace it?", "Replace"))) {
    nameField().value = name;
    await applySetup(presets.get(name) ?? {}, REFUSED);
  }
  showChosen();
}

/** @returns {Promise<void>} */
async function save() {
  const [name, wanted] = [typedName(), setup()];
  if (!(await update({ type: "presets" }, REFUSED))) return; // another tab may have taken the name
  const old = presets.get(name);
  if (old && !isSame(old, wanted) && !(await agreesTo(`There is a preset “${name}”. Replace it?`, "Replace"))) return;
  if (await update({ type: "save_preset", text: name, setup: wanted }, REFUSED)) await applySetup(wanted, REFUSED);
}

/** @returns {Promise<void>} */
async function remove() {
  const name = picker().value;
  if (!(await agreesTo(`Remove the preset “${name}”? Chats that use it keep their system prompt.`, "Remove"))) return;
  await update({ type: "remove_preset", text: name }, REFUSED);
}

if (document.getElementById("setup")) {
  watch(["panel"], () => state.panel && update({ type: "presets" }, null));
  afterDrawing(showChosen);
  picker().addEventListener("change", choose);
  byId("save-preset").addEventListener("click", save);
  byId("remove-preset").addEventListener("click", remove);
  nameField().addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    save();
  });
}
