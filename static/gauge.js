import { byId, setText } from "./dom.js";

const meter = byId("gauge");
const figure = new Intl.NumberFormat("en").format;

/**
 * @param {Gauge} gauge
 * @returns {void}
 */
export function paint(gauge) {
  /** @type {(selector: string, name: string, tokens: number) => void} */
  const put = (selector, name, tokens) =>
    meter.querySelector(selector)?.setAttribute(name, `${(100 * tokens) / gauge.window}%`);
  const { reserve, cached, threshold, compact_from } = gauge;
  /** @type {Record<string, number>} */
  const figures = { ...gauge.parts, reserve, cached, threshold, compact_from };

  let start = 0;
  for (const bar of meter.querySelectorAll("[data-bar]")) {
    const name = bar.getAttribute("data-bar") ?? "";
    put(`[data-bar=${name}]`, "x", { reserve: gauge.window - gauge.reserve, cached: 0 }[name] ?? start);
    put(`[data-bar=${name}]`, "width", figures[name]);
    start += figures[name];
  }
  put("[data-tick=threshold]", "x", gauge.threshold);
  put("[data-tick=compact_from]", "x", gauge.compact_from);
  for (const cell of byId("legend").querySelectorAll("dd")) setText(cell, figure(figures[cell.dataset.figure ?? ""]));
  byId("tools-in-view").hidden = !gauge.tools;
  setText(byId("tools-in-view"), gauge.tools ? toolsInView(gauge.tools) : "");

  const [used, window] = [figure(gauge.used), figure(gauge.window)];
  setText(byId("reading"), `${gauge.exact ? "" : "≈ "}${used} / ${window}`);
  meter.dataset.exact = String(gauge.exact);
  meter.ariaValueMax = String(gauge.window);
  meter.ariaValueNow = String(gauge.used);
  const room = `room is made from ${figure(gauge.threshold)}`;
  meter.ariaValueText = `${gauge.exact ? "" : "about "}${used} of ${window} tokens; ${room}`;
  byId("compact").hidden = gauge.used - gauge.parts.draft < gauge.compact_from;
}

/**
 * @param {ToolsInView} tools
 * @returns {string}
 */
function toolsInView({ names, of }) {
  const list = names.length ? ` (${names.join(", ")})` : "";
  return `Tools in view: ${names.length} of ${figure(of)}${list}. The model can look up any other.`;
}
