// Polls the progress of starting the engine that Précis manages, and sends the user's answers to its questions.
import { byId, parse, toast } from "./dom.js";

const ROUTE = "/api/startup";

/** The polling interval while the engine starts. */
const POLL_MS = 500;

export class Startup {
  #panel = byId("startup");
  #html = "";
  #polling = false;
  #holding = false;
  #resume;

  /** @param {() => void} resume finishes the turn that met an engine that was still starting */
  constructor(resume) {
    this.#resume = resume;
    this.#panel.addEventListener("submit", (event) => this.#answer(event));
    if (this.#starting) this.#poll();
  }

  /** @returns {boolean} */
  get #starting() {
    return this.#panel.querySelector(".starting") !== null;
  }

  /**
   * Handles an engine frame, and resumes a held turn once the engine is ready.
   * @param {boolean} ready
   * @returns {void}
   */
  engineIs(ready) {
    this.#poll();
    if (!ready || !this.#holding) return;
    this.#holding = false;
    this.#resume();
  }

  /**
   * Keeps a turn that the engine could not take for when it is ready, if there is a start to wait for.
   * @returns {void}
   */
  hold() {
    this.#holding = this.#starting;
    if (this.#holding) toast("Your message will be answered once the model is ready.");
  }

  /** @returns {Promise<void>} */
  async #poll() {
    if (this.#polling) return;
    this.#polling = true;
    await this.#refresh();
    while (this.#starting) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      await this.#refresh();
    }
    this.#polling = false;
  }

  /**
   * Draws the start as it is now, or nothing if the server is away. What has not changed stays, and keeps its focus.
   * @returns {Promise<void>}
   */
  async #refresh() {
    const report = await fetch(ROUTE).then((response) => response.json()).catch(() => ({}));
    const html = report.html ?? "";
    if (html === this.#html && html !== "") return;
    this.#html = html;
    this.#panel.replaceChildren(parse(html));
  }

  /**
   * @param {SubmitEvent} event
   * @returns {Promise<void>}
   */
  async #answer(event) {
    event.preventDefault();
    event.stopPropagation(); // the chat takes its other forms for frames
    if (!(event.submitter instanceof HTMLButtonElement)) return;
    for (const button of this.#panel.querySelectorAll("button")) button.disabled = true;
    const body = JSON.stringify({ choice: event.submitter.value });
    const answer = await fetch(ROUTE, { method: "POST", body }).then((response) => response.json()).catch(() => ({}));
    if (answer.error) toast(answer.error.text);
    this.#html = ""; // the same failure may come again, and must then have its button back
  }
}
