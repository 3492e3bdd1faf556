/**
 * @template {abstract new () => Element} [T=typeof HTMLElement]
 * @param {string} id
 * @param {T} [kind]
 * @returns {InstanceType<T>} the element, which the page must have
 */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof (kind ?? HTMLElement))) throw new Error(`the page has no #${id}`);
  return /** @type {InstanceType<T>} */ (element);
}

/**
 * @param {string} html from the server's templates
 * @returns {DocumentFragment}
 */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

/**
 * @param {string} url
 * @returns {Promise<Document | null>} the page, if it can be had
 */
export async function load(url) {
  const html = await fetch(url).then((response) => (response.ok ? response.text() : null)).catch(() => null);
  return html === null ? null : new DOMParser().parseFromString(html, "text/html");
}

/**
 * @param {string} id of a template
 * @returns {Element} a new copy of its element
 */
export function cloneTemplate(id) {
  return document.importNode(byId(id, HTMLTemplateElement).content, true).children[0];
}

/** @returns {string} a name that nothing else has */
export function randomKey() {
  return crypto.getRandomValues(new BigUint64Array(2)).join("-");
}

/**
 * Sets an element's text, and leaves it alone if that is no change, so that a screen reader does not repeat it.
 * @param {Element} element
 * @param {string} text
 * @returns {void}
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** How long a toast stays: at least, for each character, and with something to undo. */
const TOAST_MS = { least: 4000, each: 50, undo: 15_000 };

/**
 * @param {string} text
 * @param {() => unknown} [undo] is offered if it is given
 * @returns {void}
 */
export function toast(text, undo) {
  const note = cloneTemplate("toast");
  const [words, button] = note.children;
  words.textContent = text;
  if (undo) button.addEventListener("click", undo);
  else button.remove();
  note.addEventListener("click", () => note.remove());
  byId("toasts").append(note);
  setTimeout(() => note.remove(), undo ? TOAST_MS.undo : TOAST_MS.least + TOAST_MS.each * text.length);
}

/**
 * @param {string} question
 * @param {string} action the label of the button that agrees
 * @returns {Promise<boolean>}
 */
export function agreesTo(question, action) {
  const dialog = byId("question", HTMLDialogElement);
  setText(byId("question-text"), question);
  setText(byId("question-yes"), action);
  byId("question-yes").onclick = () => dialog.close(action);
  byId("question-no").onclick = () => dialog.close();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === action)));
}
