// Typesets the formulas that the server marked. KaTeX is fetched when the first one appears, and a formula keeps
// showing its source until then, or for good if KaTeX cannot read it.
import { parse } from "./dom.js";

/** @typedef {{ renderToString(tex: string, options: object): string }} KaTeX */

/** Typesetting yields to the event loop after this many milliseconds. */
const SLICE_MS = 40;
/** A streaming reply is redrawn many times, so this many typeset formulas are cached. */
const MAX_CACHED = 500;
/** A formula of more characters may be wider than a phone, and then has to scroll by keyboard too. */
const MAX_NARROW = 40;

const OPTIONS = {
  throwOnError: true,
  strict: "ignore",
  maxSize: 20, // em, so that no rule or space fills the screen
  trust() {
    throw new Error("a formula may hold no link, image or HTML");
  },
};

/** @type {Promise<KaTeX | null> | undefined} */
let library;
/** @type {KaTeX | undefined} once it has come */
let loaded;
/** @type {Map<string, DocumentFragment | null>} */
const cache = new Map();
/** @type {HTMLElement[]} */
const waiting = [];

customElements.define(
  "tex-formula",
  class extends HTMLElement {
    static observedAttributes = ["data-tex"];

    attributeChangedCallback() {
      waiting.push(this);
      if (waiting.length > 1) return;
      library ??= loadLibrary();
      library.then(typesetWaiting);
    }
  },
);

/** @returns {Promise<KaTeX | null>} null if it cannot be had */
async function loadLibrary() {
  const sheet = document.createElement("link");
  sheet.rel = "stylesheet";
  sheet.href = new URL("katex/katex.min.css", import.meta.url).href;
  const script = document.createElement("script");
  script.src = new URL("katex/katex.min.js", import.meta.url).href;
  const arrived = await Promise.all([sheet, script].map(addToHead));
  if (arrived.includes(false)) {
    library = undefined; // the next formula tries again
    return null;
  }
  loaded = Reflect.get(window, "katex");
  return loaded ?? null;
}

/**
 * Typesets all that waits at once, if KaTeX has come, since printing does not wait.
 * @returns {void}
 */
export function typesetNow() {
  if (loaded) for (const element of waiting.splice(0)) show(loaded, element);
}

/**
 * @param {HTMLElement} element
 * @returns {Promise<boolean>} whether it loaded
 */
function addToHead(element) {
  return new Promise((resolve) => {
    element.addEventListener("load", () => resolve(true));
    element.addEventListener("error", () => resolve(false));
    document.head.append(element);
  });
}

/**
 * Starts with the last formula, because a thread opens at its end.
 * @param {KaTeX | null} katex
 * @returns {void}
 */
function typesetWaiting(katex) {
  if (!katex) {
    waiting.length = 0;
    return;
  }
  const deadline = performance.now() + SLICE_MS;
  while (waiting.length > 0 && performance.now() < deadline) {
    const element = waiting.pop();
    if (element) show(katex, element);
  }
  if (waiting.length > 0) setTimeout(typesetWaiting, 0, katex);
}

/**
 * @param {KaTeX} katex
 * @param {HTMLElement} element
 * @returns {void}
 */
function show(katex, element) {
  const tex = element.dataset.tex ?? "";
  const display = element.dataset.display === "true";
  const key = `${display} ${tex}`;
  if (!cache.has(key)) {
    if (cache.size >= MAX_CACHED) cache.clear();
    cache.set(key, typeset(katex, tex, display));
  }
  const formula = cache.get(key);
  if (!formula) return;
  element.replaceChildren(formula.cloneNode(true));
  if (display || tex.length > MAX_NARROW) element.tabIndex = 0;
  // The content policy forbids style attributes in markup, and allows a script to set the same styles.
  for (const part of element.querySelectorAll("[data-style]")) {
    /** @type {HTMLElement} */ (part).style.cssText = part.getAttribute("data-style") ?? "";
  }
}

/**
 * @param {KaTeX} katex
 * @param {string} tex
 * @param {boolean} displayMode
 * @returns {DocumentFragment | null} null if KaTeX cannot read the formula
 */
function typeset(katex, tex, displayMode) {
  try {
    const html = katex.renderToString(tex, { ...OPTIONS, displayMode });
    return parse(html.replaceAll(' style="', ' data-style="'));
  } catch {
    return null;
  }
}
