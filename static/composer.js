import { byId } from "./dom.js";
import { Extras } from "./extras.js";

/**
 * The text box. A message is kept until the server has stored it: it is sent again, under the same
 * key, whenever the socket comes back, and returns to the box if it is refused. A draft outlives a reload.
 */
export class Composer {
  #box = byId("composer", HTMLTextAreaElement);
  /** @type {Frame[]} sent, and not yet stored */
  #unsure = [];
  #extras = new Extras(() => this.#changed());
  #name;
  #changed;

  /**
   * @param {() => string} name names the draft's place in storage
   * @param {() => void} changed
   */
  constructor(name, changed) {
    this.#name = name;
    this.#changed = changed;
    const saved = JSON.parse(localStorage.getItem(name()) ?? "{}");
    this.#box.value ||= saved.text ?? "";
    this.#unsure = saved.unsure ?? [];
    this.#box.addEventListener("input", changed);
    this.#box.addEventListener("keydown", (event) => {
      if (event.key === "ArrowUp" && !this.text) this.edit([...document.querySelectorAll("[data-edit]")].at(-1));
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      byId("send").click();
    });
    addEventListener("pagehide", () => this.#save());
    document.addEventListener("visibilitychange", () => this.#save());
  }

  /** @returns {string} */
  get text() {
    return this.#box.value;
  }

  /** @param {string} text */
  set text(text) {
    this.#box.value = text;
    this.#save();
    this.#changed();
  }

  /** @returns {string} what the gauge counts of the draft's files */
  get attached() {
    return this.#extras.text;
  }

  /** @returns {boolean} whether there is anything to send */
  get filled() {
    return Boolean(this.text.trim()) || this.#extras.hasFiles;
  }

  /**
   * Puts a request in the box, to be sent in its place on a new branch.
   * @param {Element | undefined} button the request's Edit button
   * @returns {void}
   */
  edit(button) {
    if (!button) return;
    const draft = this.text;
    this.text = button.closest("article")?.querySelector(".plain")?.textContent ?? "";
    this.#extras.edit(Number(button.getAttribute("data-edit")), () => (this.text = draft));
    this.#box.focus();
  }

  /** @returns {Frame[]} the messages to send again */
  get unsure() {
    return this.#unsure;
  }

  /**
   * Moves the draft into a `send` frame.
   * @param {Record<string, any>} [more] other fields of the frame
   * @returns {Frame}
   */
  take(more) {
    const frame = { type: "send", key: crypto.getRandomValues(new BigUint64Array(2)).join("-"), text: this.text, ...this.#extras.take(), ...more };
    this.#unsure.push(frame);
    this.text = "";
    return frame;
  }

  /**
   * @param {string | undefined} key of a message that the server has stored or refused
   * @param {boolean} refused puts it back in the box
   * @returns {void}
   */
  settle(key, refused) {
    const frame = this.#unsure.find((sent) => sent.key === key);
    if (!frame) return;
    this.#unsure = this.#unsure.filter((sent) => sent !== frame);
    if (refused) this.text = [frame.text, this.text].filter(Boolean).join("\n\n");
    if (refused) this.#extras.restore(frame);
    this.#save();
  }

  /** @returns {void} */
  #save() {
    try {
      if (this.text || this.#unsure.length) localStorage.setItem(this.#name(), JSON.stringify({ text: this.text, unsure: this.#unsure }));
      else localStorage.removeItem(this.#name());
    } catch {
      // Storage is full: the draft still stands in the box.
    }
  }
}
