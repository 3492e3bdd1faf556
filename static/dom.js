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
  const response = await fetch(url).catch(() => null);
  return response?.ok ? new DOMParser().parseFromString(await response.text(), "text/html") : null;
}

/**
 * Replaces the content of some elements by what a fresh copy of a page has in them.
 * @param {string} url
 * @param {string[]} ids
 * @returns {Promise<void>}
 */
export async function refresh(url, ids) {
  const page = await load(url);
  if (!page) return;
  document.title = page.title;
  for (const id of ids) byId(id).replaceChildren(...(page.getElementById(id)?.childNodes ?? []));
}

/**
 * Sets an element's text, and leaves it alone if that is no change, so that a screen reader does not repeat it.
 * @param {Element} element
 * @param {string} text
 * @returns {void}
 */
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {string} text
 * @returns {void}
 */
export function toast(text) {
  const note = document.importNode(byId("toast", HTMLTemplateElement).content, true).children[0];
  note.textContent = text;
  note.addEventListener("click", () => note.remove());
  byId("toasts").append(note);
  setTimeout(() => note.remove(), 4000 + 50 * text.length);
}
