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

/**
 * @param {string} text
 * @returns {void}
 */
export function toast(text) {
  const note = cloneTemplate("toast");
  note.textContent = text;
  note.addEventListener("click", () => note.remove());
  byId("toasts").append(note);
  setTimeout(() => note.remove(), 4000 + 50 * text.length);
}
