// Keeps a rule that is being typed through a reload. It lasts as long as the tab, or until its form is sent.
import { byId } from "./dom.js";
import { tryOrUndefined } from "./storage.js";

const rules = byId("rules");

/**
 * @param {Element} field
 * @returns {string}
 */
function nameOf(field) {
  return `rule:${location.pathname}:${field.closest("li")?.id ?? ""}`;
}

for (const field of rules.querySelectorAll("textarea")) {
  const typed = tryOrUndefined(() => sessionStorage.getItem(nameOf(field)));
  if (!typed) continue;
  field.value = typed;
  field.closest("details")?.setAttribute("open", "");
}

addEventListener("pagehide", () => {
  for (const field of rules.querySelectorAll("textarea")) {
    const typed = field.value === field.defaultValue ? "" : field.value;
    tryOrUndefined(() => sessionStorage.setItem(nameOf(field), typed));
  }
});
