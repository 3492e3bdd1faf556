// Enhances the history page: day headings in the browser's time zone, Shift-click selection, and scroll restoration.
import { byId, toast } from "./dom.js";
import { day } from "./time.js";

const PLACE = "history:scrolled";

const scroller = byId("scroller");
const boxes = [...document.querySelectorAll(".pick input")].filter((box) => box instanceof HTMLInputElement);

/** @returns {void} */
function groupByDay() {
  for (const heading of document.querySelectorAll("h2[data-day]")) heading.remove();
  let last = "";
  for (const row of document.querySelectorAll("[data-updated]")) {
    const name = day(new Date(row.getAttribute("data-updated") ?? ""));
    if (name !== last) row.before(Object.assign(document.createElement("h2"), { textContent: name }));
    last = name;
  }
}

/**
 * Keeps the rows' boxes and the one for all in step. A click with Shift sets every box since the last click.
 * @returns {void}
 */
function watchSelection() {
  const all = byId("all", HTMLInputElement);
  let previous = -1;
  all.addEventListener("change", () => boxes.forEach((box) => (box.checked = all.checked)));
  boxes.forEach((box, index) => {
    box.addEventListener("click", ({ shiftKey }) => {
      const from = shiftKey && previous >= 0 ? previous : index;
      for (const other of boxes.slice(Math.min(from, index), Math.max(from, index) + 1)) other.checked = box.checked;
      previous = index;
      if (all.checked && document.querySelector(".pager")) toast("Now only rows of this page are selected.");
      all.checked = false;
    });
  });
}

/**
 * @param {SubmitEvent} event
 * @returns {void}
 */
function rememberPlace({ target }) {
  if (!(target instanceof HTMLFormElement) || target.method !== "post" || boxes.length === 0) return;
  target.action = target.action.split("#")[0]; // the row's anchor is for browsers without scripts
  sessionStorage.setItem(PLACE, String(scroller.scrollTop));
}

/**
 * Scrolls to where the last action was asked for. A reload then neither repeats the action nor reports it again.
 * @returns {void}
 */
function returnToPlace() {
  const address = new URL(location.href);
  const acted = address.searchParams.has("did") || document.getElementById("refused-field");
  if (acted) scroller.scrollTop = Number(sessionStorage.getItem(PLACE));
  sessionStorage.removeItem(PLACE);
  address.searchParams.delete("did");
  address.searchParams.delete("to");
  history.replaceState(null, "", address);
}

scroller.addEventListener("submit", rememberPlace);
if (boxes.length > 0) {
  groupByDay();
  watchSelection();
}
const deletion = document.querySelector(".deletion");
if (deletion) deletion.addEventListener("submit", () => (byId("deleting").hidden = false));
else returnToPlace();
