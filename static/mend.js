// Makes a part of the page equal to the server's new HTML by changing only what differs. What the reader has opened,
// typed, selected or is about to click stays where it is.

/**
 * @param {Node} node
 * @returns {string} what names it among its siblings, or "" if only its place does
 */
function keyOf(node) {
  return node instanceof HTMLElement ? node.id || (node.dataset.loss ?? "") : "";
}

/**
 * @param {Node} node
 * @returns {boolean} whether the page put it there
 */
function isOurs(node) {
  return node instanceof Element && node.matches(".refusal");
}

/**
 * @param {Element} parent
 * @param {Node} fresh has the children that parent should have, and may lose them
 * @returns {void}
 */
export function mendChildren(parent, fresh) {
  const spare = new Set([...parent.childNodes].filter((node) => !isOurs(node)));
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
    const node = old ? mend(old, wanted) : wanted;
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
export function mend(old, fresh) {
  const drawsItself = old.nodeName.includes("-"); // a custom element
  if (old.nodeName !== fresh.nodeName || drawsItself) {
    old.replaceWith(fresh);
    return fresh;
  }
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (!old.hasAttribute("data-own") && !old.isEqualNode(fresh)) {
    if (old instanceof HTMLDetailsElement) fresh.toggleAttribute("open", old.open);
    mendAttributes(old, fresh);
    mendChildren(old, fresh);
  }
  return old;
}

/**
 * @param {Element} old
 * @param {Element} fresh
 * @returns {void}
 */
function mendAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
}
