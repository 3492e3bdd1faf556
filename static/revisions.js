import { byId, say } from "./dom.js";

/** Changes that the user makes to the view. The server is first asked what one would cost, and that is shown. */
export class Revisions {
  /** @type {Frame | undefined} */
  #proposed;
  #send;

  /** @param {(frame: Frame) => boolean} send */
  constructor(send) {
    this.#send = send;
    byId("confirm-no").addEventListener("click", () => this.#close());
    byId("confirm-yes").addEventListener("click", () => {
      if (this.#proposed && send(this.#proposed)) this.#close();
    });
  }

  /**
   * @param {Frame} frame
   * @returns {void}
   */
  propose(frame) {
    this.#close();
    this.#proposed = frame;
    this.#send({ ...frame, dry: true });
  }

  /**
   * @param {string} cost of the proposed change, in words
   * @returns {void}
   */
  show(cost) {
    byId("confirm").hidden = false;
    say(byId("cost"), cost);
    byId("confirm-yes").focus();
  }

  /** @returns {void} */
  #close() {
    this.#proposed = undefined;
    byId("confirm").hidden = true;
  }
}
