// Runs on every page: keyboard shortcuts, closing menus, the progress of an import, and cleaning up storage.
import "./formula.js";
import { byId } from "./dom.js";
import { removeStaleRecords } from "./storage.js";

addEventListener("keydown", (event) => {
  const modifiers = (event.ctrlKey || event.metaKey ? "ctrl+" : "") + (event.shiftKey ? "shift+" : "");
  const key = modifiers + event.key?.toLowerCase();
  if (key === "escape") closeMenus(null);
  const address = { "ctrl+k": "/history", "ctrl+shift+o": "/" }[key];
  if (!address) return;
  event.preventDefault();
  location.assign(address);
});

addEventListener("click", ({ target }) => closeMenus(target instanceof Node ? target : null));

/**
 * @param {Node | null} within a part of the menu that stays open
 * @returns {void}
 */
function closeMenus(within) {
  for (const menu of document.querySelectorAll(".more[open], .legend[open]")) {
    menu.toggleAttribute("open", menu.contains(within));
  }
}

document.getElementById("import")?.addEventListener("submit", () => (byId("importing").hidden = false));

removeStaleRecords();
