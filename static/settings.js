import { byId, say } from "./dom.js";

const form = byId("settings", HTMLFormElement);
const opener = byId("open-settings");
const all = [...form.querySelectorAll("input"), ...form.querySelectorAll("select"), ...form.querySelectorAll("textarea")];
const fields = all.filter((field) => field.name);
const setupFields = all.filter((field) => field.dataset.setup);
let setupMoved = false;

/** @typedef {typeof fields[number]} Field */

/** @type {Record<string, any>} the settings in force */
let policy = {};

/** @type {Set<Field>} the fields that the user has moved and not applied */
const moved = new Set();

/**
 * @param {Field} field
 * @returns {field is HTMLInputElement}
 */
function isCheckbox(field) {
  return field.type === "checkbox";
}

/** @returns {Record<string, any>} the settings in force */
export function inForce() {
  return policy;
}

/** @returns {Record<string, any>} the settings that the user has moved */
export function changes() {
  /** @type {Record<string, any>} */
  const changed = {};
  for (const field of moved) {
    const numeric = field.type === "range" || field.type === "number";
    const value = numeric ? Number(field.value) : field.value;
    if (!field.checkValidity()) continue;
    if (!isCheckbox(field)) changed[field.name] = value;
    else if (field.name === "maskable") changed.maskable = { ...changed.maskable, [field.value]: field.checked };
    else changed[field.name] = field.checked;
  }
  return changed;
}

/**
 * Fills the fields for the model, as if the user had.
 * @param {Setup} preset
 * @returns {void}
 */
export function showSetup({ system, sampling }) {
  /** @type {Record<string, unknown>} */
  const values = { system, ...sampling };
  for (const field of setupFields) field.value = String(values[field.dataset.setup ?? ""] ?? "");
  setupMoved = true;
}

/** @returns {Setup} what the fields for the model hold */
export function setup() {
  const { system = "", ...samplers } = Object.fromEntries(setupFields.filter((field) => field.value).map((field) => [field.dataset.setup, field.value]));
  return { system, sampling: Object.fromEntries(Object.entries(samplers).map(([name, value]) => [name, Number(value)])) };
}

/**
 * @param {Record<string, number> | null} sampling the engine's defaults
 * @returns {void}
 */
export function showDefaults(sampling) {
  for (const field of setupFields.filter(({ type }) => type === "number")) field.setAttribute("placeholder", String(sampling?.[field.dataset.setup ?? ""] ?? ""));
}

/**
 * Shows the settings in force in every field that the user has not moved.
 * @param {Record<string, any>} [current]
 * @returns {void}
 */
export function showSettings(current = policy) {
  policy = current;
  for (const field of fields) {
    if (!moved.has(field) && field.name in policy) {
      if (!isCheckbox(field)) field.value = policy[field.name];
      else field.checked = field.name === "maskable" ? policy.maskable?.[field.value] !== false : policy[field.name];
    }
    const label = form.querySelector(`[data-shows="${field.name}"]`);
    if (label) say(label, field.value);
  }
}

/**
 * @param {() => void} preview called when a setting moves
 * @param {(frame: Frame) => boolean} send
 * @returns {void}
 */
export function watchSettings(preview, send) {
  const toggle = () => {
    form.hidden = !form.hidden;
    opener.ariaExpanded = String(!form.hidden);
    moved.clear();
    showSettings();
    preview();
  };
  opener.addEventListener("click", toggle);
  for (const field of setupFields) field.addEventListener("input", () => (setupMoved = true));
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    toggle();
    opener.focus();
  });
  for (const field of fields) {
    field.addEventListener("input", () => {
      moved.add(field);
      showSettings();
      preview();
    });
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (setupMoved && !send({ type: "setup", setup: setup() })) return;
    setupMoved = false;
    if (moved.size && !send({ type: "settings", settings: changes(), defaults: event.submitter?.getAttribute("value") === "defaults" })) return;
    toggle();
    opener.focus();
  });
}
