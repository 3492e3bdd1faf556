// The settings panel. The server renders the values in force as each field's default. A "move" is a change to a field
// that is not applied yet: the state holds the moves, and only they are sent.
import { byId, setText } from "./dom.js";
import { askHere, on } from "./server.js";
import { move, set, state, watch } from "./state.js";
import { afterDrawing, redraw } from "./thread.js";

const REFUSED = "settings-refused";

const form = byId("settings", HTMLFormElement);
const opener = byId("open-settings");

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */

/**
 * @param {string} [selector]
 * @returns {Field[]}
 */
function fields(selector = "[name], [data-setup]") {
  return /** @type {Field[]} */ ([...form.querySelectorAll(selector)]);
}

/**
 * @param {Field} field
 * @returns {field is HTMLInputElement & {type: "checkbox"}}
 */
function isCheckbox(field) {
  return field.type === "checkbox";
}

/**
 * @param {Field} field
 * @returns {string} its name among the moves
 */
function nameOf(field) {
  if (field.dataset.setup) return `setup ${field.dataset.setup}`;
  return field.name === "maskable" ? `maskable ${field.value}` : field.name;
}

/**
 * @param {Field} field
 * @returns {string | boolean}
 */
function inForce(field) {
  if (field instanceof HTMLSelectElement) return [...field.options].find((each) => each.defaultSelected)?.value ?? "";
  return isCheckbox(field) ? field.defaultChecked : field.defaultValue;
}

/**
 * @param {Field} field
 * @returns {boolean}
 */
function isMoved(field) {
  return nameOf(field) in state.moved;
}

/**
 * @param {Field} field
 * @param {string | boolean} value
 * @returns {Moves}
 */
function moveOf(field, value) {
  return { [nameOf(field)]: value === inForce(field) ? undefined : value };
}

/**
 * A summary is also cut at a number of tokens and of characters, so its slider scales those limits with it.
 * @param {Field} slider
 * @returns {Moves}
 */
function scaledSummaryLimits(slider) {
  const factor = Number(slider.value) / Number(inForce(slider));
  const limits = /** @type {HTMLInputElement[]} */ (fields("[name=summary_tokens], [name=summary_chars]"));
  const moves = limits.map((limit) => {
    const scaled = Math.round(factor * Number(inForce(limit)));
    return moveOf(limit, String(Math.min(Math.max(scaled, Number(limit.min)), Number(limit.max))));
  });
  return Object.assign({}, ...moves);
}

/** @returns {boolean} */
export function auditIsOn() {
  return fields("[name=audit]").some(inForce);
}

/** @returns {Record<string, any>} the valid moves of the settings for making room, as the server takes them */
export function policyMoves() {
  /** @type {Record<string, any>} */
  const changes = {};
  for (const field of fields("[name]").filter((each) => isMoved(each) && each.validity.valid)) {
    const value = state.moved[nameOf(field)];
    if (field.name === "maskable") changes.maskable = { ...changes.maskable, [field.value]: value };
    else changes[field.name] = field.type === "range" || field.type === "number" ? Number(value) : value;
  }
  return changes;
}

/**
 * @param {(field: Field) => string | boolean} [valueOf]
 * @returns {Required<Setup>} what the fields for the model hold
 */
export function setup(valueOf = (field) => field.value) {
  const samplers = fields("input[data-setup]").filter(valueOf);
  return {
    system: fields("[data-setup=system]").map(valueOf).join(""),
    sampling: Object.fromEntries(samplers.map((field) => [field.dataset.setup, Number(valueOf(field))])),
  };
}

/** @returns {Required<Setup>} */
export function setupInForce() {
  return setup(inForce);
}

/** @returns {Setup} the parts of that which have been moved */
function setupMoves() {
  const { system, sampling } = setup();
  return {
    ...(fields("[data-setup=system]").some(isMoved) ? { system } : {}),
    ...(fields("input[data-setup]").some(isMoved) ? { sampling } : {}),
  };
}

/**
 * Puts a setup in force, in place of whatever the fields for the model hold.
 * @param {Setup} wanted
 * @param {string} beside
 * @returns {Promise<void>}
 */
export async function applySetup({ system = "", sampling = {} }, beside) {
  const moved = Object.entries(state.moved).filter(([name]) => name.startsWith("setup "));
  if (!(await askHere({ type: "setup", setup: { system, sampling } }, beside))) return;
  await redraw("settings");
  discardMoves(Object.fromEntries(moved));
}

/**
 * Discards these moves, except where the field has been changed again since.
 * @param {Moves} moves
 * @returns {void}
 */
function discardMoves(moves) {
  const unchanged = Object.keys(moves).filter((name) => state.moved[name] === moves[name]);
  move(Object.fromEntries(unchanged.map((name) => [name, undefined])));
}

/**
 * @param {boolean} asDefaults
 * @returns {Promise<void>}
 */
async function apply(asDefaults) {
  const wrong = fields().find((field) => !field.validity.valid);
  if (wrong) {
    set({ panel: true });
    wrong.closest("details")?.setAttribute("open", "");
    wrong.reportValidity();
    return;
  }
  const { moved } = state;
  const changes = Object.entries({ setup: setupMoves(), settings: policyMoves() });
  const requests = changes.filter(([, parts]) => Object.keys(parts).length);
  const answers = await Promise.all(requests.map(([type, parts]) => askHere({ type, [type]: parts }, REFUSED)));
  const done = answers.every(Boolean) && (!asDefaults || (await askHere({ type: "save_defaults" }, REFUSED)));
  if (!done) return set({ panel: true });
  await redraw("settings");
  discardMoves(moved);
  closePanel();
}

/** @returns {void} */
export function closePanel() {
  if (form.contains(document.activeElement)) opener.focus();
  set({ panel: false });
}

/** @returns {void} */
function draw() {
  for (const field of fields()) {
    const value = state.moved[nameOf(field)] ?? inForce(field);
    if (isCheckbox(field)) field.checked = Boolean(value);
    else if (field.value !== value) field.value = String(value);
    const label = field.type === "range" && form.querySelector(`[data-shows="${field.name}"]`);
    if (label) setText(label, field.value);
  }
  form.hidden = !state.panel;
  opener.ariaExpanded = String(state.panel);
  byId("unapplied").hidden = state.panel || !fields().some(isMoved);
}

watch(["moved", "panel"], draw);
watch(["panel"], () => state.panel && redraw("settings"));
afterDrawing(draw);

/** @type {GaugeFrame["basis"]["rules"] | undefined} those of the last gauge */
let last;
on("gauge", (gauge) => {
  const { rules } = gauge.basis;
  const changed = last && JSON.stringify(rules.policy) !== JSON.stringify(last.policy); // by saved defaults too
  if (changed || state.panel) redraw("settings");
  if (last && rules.policy.audit !== last.policy.audit) redraw("thread");
  last = rules;
});

opener.addEventListener("click", () => set({ panel: !state.panel }));
form.addEventListener("input", ({ target }) => {
  const field = fields().find((each) => each === target);
  if (field) move(moveOf(field, isCheckbox(field) ? field.checked : field.value));
  if (field?.name === "summary_words") move(scaledSummaryLimits(field));
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  apply(event.submitter?.getAttribute("value") === "defaults");
});
byId("apply").addEventListener("click", () => apply(false));
byId("discard").addEventListener("click", () => discardMoves(state.moved));
