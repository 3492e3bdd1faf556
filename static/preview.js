// Keeps the gauge and the preview in step with the draft. The work is done by Go in a worker, one job at a time:
// what is typed meanwhile is taken up by the next job. Until the worker is ready, the server's figures are shown.
import { messageOf } from "./commands.js";
import { byId, setText } from "./dom.js";
import { paint } from "./gauge.js";
import { recalledBy } from "./recalled.js";
import { on } from "./server.js";
import { policyMoves } from "./settings.js";
import { draft, state, watch } from "./state.js";
import { contentOf } from "./storage.js";
import { afterDrawing } from "./thread.js";

const meter = byId("gauge");
const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });

/** @type {GaugeFrame | undefined} the server's last count */
let counted;
/** @type {{frame?: GaugeFrame, files?: DraftFile[]}} what the worker has been given */
let given = {};
/** @type {Preview | undefined} */
let shown;
let ready = false;
let busy = false;
let stale = false;
/** The worker's copy of the log has quotations that the server has removed. */
let logIsOutdated = false;

/** @returns {Promise<void>} */
async function update() {
  stale = true;
  if (busy || !counted) return;
  meter.ariaBusy = "true";
  if (state.placing) return; // the last gauge is for another branch or edit
  [busy, stale] = [true, false];
  const { text, files } = draft();
  const message = messageOf(text);
  const foreseen = state.activity === "idle" ? recalledBy(message?.text ?? "", counted, update) : undefined;
  /** @type {PreviewJob} */
  const job = {
    conversation: state.conversation,
    draft: { ...message, ...foreseen, settings: state.panel ? policyMoves() : {} },
    frame: counted === given.frame ? undefined : counted,
  };
  if (job.frame) [job.reread, logIsOutdated] = [logIsOutdated, false];
  const filesAreNew = files !== given.files;
  given = { frame: counted, files };
  if (filesAreNew) job.files = await Promise.all(files.map(withContent));
  worker.postMessage(job);
}

/**
 * @param {DraftFile} file
 * @returns {Promise<PreviewFile>}
 */
async function withContent(file) {
  return { ...file, content: await contentOf(file) };
}

/** @param {MessageEvent<Preview | {error: string}>} event */
worker.onmessage = ({ data }) => {
  [busy, ready] = [false, !("error" in data)];
  if ("error" in data) {
    given = {};
    if (counted) show({ gauge: counted, plan: {}, text: "" });
  } else if (counted === given.frame) {
    show(data);
    meter.dataset.memory = String(data.memory);
  }
  meter.dataset.source = ready ? "wasm" : "server";
  meter.ariaBusy = "false";
  if (stale) update();
};

/**
 * @param {Preview} preview
 * @returns {void}
 */
function show(preview) {
  shown = preview;
  paint(preview.gauge);
  showPlan();
}

/** @returns {void} */
function showPlan() {
  // While a turn runs, nobody can say what a message would meet after it.
  const { plan, text } = shown && state.activity === "idle" ? shown : { plan: {}, text: "" };
  const row = (/** @type {{seq: number} | undefined} */ entry) => document.getElementById(`e${entry?.seq}`);
  const draftsPlace = row(draft().edit) ?? byId("typing"); // a cut may fall just before the draft
  mark("will-mask", plan.mask?.map(row) ?? []);
  mark("will-cut", plan.cut ? [row(plan.cut) ?? draftsPlace] : []);
  byId("scroller").dataset.cut = plan.cut?.journal ? "fold" : "summary";
  byId("preview").dataset.refused = String(Boolean(plan.refused));
  setText(byId("preview"), text);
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

on("gauge", (frame) => {
  counted = /** @type {Frame & GaugeFrame} */ (frame);
  setText(byId("words-alone"), counted.basis.words_alone ?? "");
  const { text, files } = draft();
  if (!ready || (!text && !files.length)) paint(counted);
  update();
});
on("unquoted", () => (logIsOutdated = true));
watch(["drafts", "moved", "panel", "placing", "activity"], update);
watch(["activity"], showPlan);
afterDrawing(showPlan);
