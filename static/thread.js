import { byId, load, parse, toast } from "./dom.js";

const scroller = byId("scroller");
const partial = byId("partial");

/** Whether the thread follows new text. Scrolling up lets go of it, and scrolling to the end takes hold again. */
let following = !location.hash;
let lastTop = 0;
document.querySelector("details:target")?.setAttribute("open", "");

scroller.addEventListener("scroll", () => {
  if (scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 8) following = true;
  else if (scroller.scrollTop < lastTop) following = false;
  lastTop = scroller.scrollTop;
});

const resized = new ResizeObserver(() => following && follow());
resized.observe(scroller);
resized.observe(scroller.children[0]);

scroller.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  if (target.closest("summary")) following = false;
  if (target.matches(".copy")) copy(target.nextElementSibling?.textContent ?? "");
  if (target.matches("[data-copy]")) fetch(target.getAttribute("data-copy") ?? "").then(async (response) => copy(await response.text()));
});

// A loss report depends on the view as it is now, so it is fetched each time that it is opened.
scroller.addEventListener(
  "toggle",
  async ({ target }) => {
    if (!(target instanceof HTMLDetailsElement) || !target.open || !target.dataset.loss) return;
    const report = (await load(target.dataset.loss))?.querySelector(".loss");
    if (report) target.lastElementChild?.replaceWith(report);
  },
  true,
);

/**
 * @param {string} text
 * @returns {Promise<void>}
 */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    toast("Copied.");
  } catch {
    toast("The browser did not allow copying. Select the text instead.");
  }
}

/** @returns {void} */
export function follow() {
  following = true;
  scroller.scrollTop = scroller.scrollHeight;
}

/**
 * Puts the HTML of an entry frame in its place.
 * @param {Frame} frame
 * @returns {void}
 */
export function place(frame) {
  if (frame.kind === "message") {
    partial.replaceChildren();
    if (frame.key) document.querySelector(`[data-queued="${CSS.escape(frame.key)}"]`)?.remove();
  }
  for (const element of [...parse(frame.html).children]) {
    const old = document.getElementById(element.id);
    const before = element.getAttribute("data-before");
    if (old) {
      element.toggleAttribute("open", old.hasAttribute("open"));
      old.replaceWith(element);
    } else if (before) {
      element.toggleAttribute("open", Boolean(frame.replaces));
      document.getElementById(before)?.before(element);
    } else if (element.id === `e${frame.seq}` && !document.getElementById("later")) {
      byId(frame.kind === "queued" ? "queue" : "thread").append(element);
    }
  }
}

/**
 * Shows the reply that is arriving, with its reasoning as open as the reader left it.
 * @param {string} html
 * @returns {void}
 */
export function showPartial(html) {
  const [fresh, fold] = [parse(html), partial.querySelector("details")];
  const reasoning = fresh.querySelector("details");
  if (fold && reasoning?.lastElementChild) {
    fold.lastElementChild?.replaceWith(reasoning.lastElementChild);
    reasoning.remove();
    partial.querySelector(".prose")?.remove();
    partial.append(fresh);
  } else {
    partial.replaceChildren(fresh);
  }
}
