// The list of commands that opens when the draft starts with a slash, and narrows as the name is typed.
import { byId } from "./dom.js";
import { draft, watch, write } from "./state.js";

const box = byId("composer", HTMLTextAreaElement);
const list = byId("commands");
const options = [...list.getElementsByTagName("li")];

/** @type {HTMLElement[]} */
let listed = [];
let chosen = 0;

/** @returns {boolean} */
export function listsCommands() {
  return listed.length > 0;
}

/** @returns {void} */
export function closeCommands() {
  listed = [];
  draw();
}

/** @returns {void} */
function draw() {
  list.hidden = !listsCommands();
  for (const option of options) {
    option.hidden = !listed.includes(option);
    option.ariaSelected = String(option === listed[chosen]);
  }
  if (list.hidden) return box.removeAttribute("aria-activedescendant");
  box.setAttribute("aria-activedescendant", listed[chosen].id);
  listed[chosen].scrollIntoView({ block: "nearest" });
}

/**
 * @param {HTMLElement} option
 * @returns {void}
 */
function complete({ dataset: { name, takes } }) {
  write({ text: `/${name}${takes ? " " : ""}` });
  closeCommands();
  box.focus();
}

/**
 * @param {KeyboardEvent} event in the message box
 * @returns {boolean} whether the list has used the key. Enter on a whole name is left to run the command.
 */
export function steerCommands({ key, shiftKey }) {
  if (!listsCommands() || shiftKey) return false;
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  const isWhole = draft().text.toLowerCase() === `/${listed[chosen].dataset.name}`;
  if (step) {
    chosen = (chosen + step + listed.length) % listed.length;
    draw();
  } else if (key === "Tab" || (key === "Enter" && !isWhole)) {
    complete(listed[chosen]);
  } else {
    return false;
  }
  return true;
}

watch(["drafts"], () => {
  const typed = draft().text.match(/^\/(\w*)$/)?.[1].toLowerCase();
  if (typed === undefined && !listsCommands()) return;
  listed = options.filter(({ dataset }) => typed !== undefined && dataset.name?.startsWith(typed));
  chosen = 0;
  draw();
});

for (const option of options) option.addEventListener("click", () => complete(option));
