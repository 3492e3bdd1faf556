// A chat's page holds only part of a long thread, so printing fetches the complete printout and prints that.
import { typesetNow } from "./formula.js";

document.getElementById("print")?.addEventListener("click", () => print());

addEventListener("beforeprint", () => {
  addPrintout();
  typesetNow();
  measureWide();
});

/** @returns {void} */
function addPrintout() {
  const link = document.querySelector("#about [data-printout]");
  const showsThread = document.getElementById("thread")?.hidden === false;
  if (!(link instanceof HTMLAnchorElement) || !showsThread) return;
  const printout = loadSynchronously(link.href)?.getElementById("printout");
  if (printout) document.body.append(printout);
}

/**
 * Paper does not scroll. Each table and formula gets the least width that it needs, in its own font's size, from which
 * the style sheet works out how far to shrink it.
 * @returns {void}
 */
function measureWide() {
  const printout = document.getElementById("printout");
  if (!printout) return;
  printout.classList.add("measuring");
  const wide = [...printout.querySelectorAll("table, tex-formula")].filter((each) => each instanceof HTMLElement);
  const widths = wide.map((each) => each.offsetWidth / parseFloat(getComputedStyle(each).fontSize));
  wide.forEach((each, i) => each.style.setProperty("--least-width", String(widths[i])));
  printout.classList.remove("measuring");
}

addEventListener("afterprint", () => document.querySelector("body > #printout")?.remove());

/**
 * Blocks until the page is here, since the browser prints as soon as the event's listeners have returned.
 * @param {string} url
 * @returns {Document | null} null if the server is away; the page then prints what it has
 */
function loadSynchronously(url) {
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  try {
    request.send();
  } catch {
    return null;
  }
  return new DOMParser().parseFromString(request.responseText, "text/html");
}
