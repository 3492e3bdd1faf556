import { byId, say } from "./dom.js";
import { paint } from "./gauge.js";

/**
 * Keeps the gauge and the preview in step with the draft. The work is done by Go in a worker, one job at a time:
 * what is typed meanwhile is taken up by the next job. Until the worker is ready, the server's figures are shown.
 */
export class Previewer {
  #worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  #ready = false;
  #busy = false;
  #stale = false;
  /** @type {GaugeFrame | undefined} */
  #frame;
  /** @type {GaugeFrame | undefined} */
  #sent;
  /** @type {string | undefined} */
  #attached;
  #read;

  /** @param {() => Omit<PreviewJob, "frame">} read returns what the user has typed and set */
  constructor(read) {
    this.#read = read;
    this.#worker.onmessage = (event) => this.#receive(event.data);
  }

  /**
   * @param {GaugeFrame} frame the server's count
   * @returns {void}
   */
  rebase(frame) {
    this.#frame = frame;
    if (!this.#ready || !this.#read().draft) paint(frame);
    this.update();
  }

  /** @returns {void} */
  update() {
    this.#stale = true;
    if (this.#busy || !this.#frame) return;
    const [job, same] = [this.#read(), this.#frame === this.#sent];
    this.#worker.postMessage({ ...job, frame: same ? undefined : this.#frame, attached: same && job.attached === this.#attached ? undefined : job.attached });
    [this.#busy, this.#stale, this.#sent, this.#attached] = [true, false, this.#frame, job.attached];
    byId("gauge").ariaBusy = "true";
  }

  /**
   * @param {Preview | {error: string}} result
   * @returns {void}
   */
  #receive(result) {
    [this.#busy, this.#ready] = [false, !("error" in result)];
    if ("error" in result) {
      this.#sent = undefined;
      if (this.#frame) show({ gauge: this.#frame, plan: {}, text: "" });
    } else if (this.#frame === this.#sent) {
      show(result);
      byId("gauge").dataset.memory = String(result.memory);
    }
    byId("gauge").dataset.source = this.#ready ? "wasm" : "server";
    byId("gauge").ariaBusy = "false";
    if (this.#stale) this.update();
  }
}

/**
 * @param {Preview} preview
 * @returns {void}
 */
function show({ gauge, plan, text }) {
  paint(gauge);
  const idle = byId("chat").dataset.state === "idle";
  const entry = (/** @type {{seq: number}} */ { seq }) => document.getElementById(`e${seq}`);
  mark("will-mask", idle && plan.mask ? plan.mask.map(entry) : []);
  mark("will-cut", idle && plan.cut ? [entry(plan.cut) ?? byId("typing")] : []); // a cut may fall just before the draft
  byId("preview").dataset.refused = String(Boolean(plan.refused));
  say(byId("preview"), idle ? text : "");
}

/**
 * Gives a class to exactly these elements.
 * @param {string} name
 * @param {(Element | null)[]} elements
 * @returns {void}
 */
function mark(name, elements) {
  const wanted = new Set(elements);
  for (const element of document.querySelectorAll(`.${name}`)) element.classList.toggle(name, wanted.has(element));
  for (const element of wanted) element?.classList.toggle(name, true);
}
