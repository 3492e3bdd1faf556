// Morphs a part of the DOM to match new HTML by changing only what differs, so that focus, selection, typed text and
// open folds survive. An element with data-own is left as it is.

/**
 * @param {Node} node
 * @returns {string} its key among its siblings, or "" if it is matched by position
 */
function keyOf(node) {
  return node instanceof HTMLElement ? node.id || (node.dataset.loss ?? "") : "";
}

/**
 * @param {Node} node
 * @returns {boolean} whether a script added it, so that the server's HTML lacks it
 */
function isAddedByScript(node) {
  return node instanceof Element && node.matches(".refusal");
}

/**
 * @param {Element} parent
 * @param {Node} fresh has the children that parent should have, and may lose them
 * @returns {void}
 */
export function morphChildren(parent, fresh) {
  const spare = new Set([...parent.childNodes].filter((node) => !isAddedByScript(node)));
  const keyed = new Map([...spare].map((node) => [keyOf(node), node]));
  const unkeyed = [...spare].filter((node) => !keyOf(node)).values();
  const pairs = [...fresh.childNodes].map((wanted) => {
    const old = keyOf(wanted) ? keyed.get(keyOf(wanted)) : unkeyed.next().value;
    if (old) spare.delete(old);
    return { old, wanted };
  });
  for (const node of spare) node.remove();
  /** @type {ChildNode | undefined} */
  let last;
  for (const { old, wanted } of pairs) {
    const node = old ? morph(old, wanted) : wanted;
    const next = last ? last.nextSibling : parent.firstChild;
    if (node !== next) parent.insertBefore(node, next);
    last = node;
  }
}

/**
 * @param {ChildNode} old
 * @param {ChildNode} fresh
 * @returns {ChildNode} whichever of the two is in the page afterwards
 */
export function morph(old, fresh) {
  const drawsItself = old.nodeName.includes("-"); // a custom element
  if (old.nodeName !== fresh.nodeName || drawsItself) {
    old.replaceWith(fresh);
    return fresh;
  }
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (!old.hasAttribute("data-own") && !old.isEqualNode(fresh)) {
    if (old instanceof HTMLDetailsElement) fresh.toggleAttribute("open", old.open);
    morphAttributes(old, fresh);
    morphChildren(old, fresh);
  }
  return old;
}

/**
 * @param {Element} old
 * @param {Element} fresh
 * @returns {void}
 */
function morphAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
}
