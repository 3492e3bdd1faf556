// Runs the WASM off the page's thread. It fetches what Go needs, and has no rules of its own.

const started = start();
started.catch(() => {}); // each job reports it
let vocabulary = "";
let seq = 0;
/** @type {WebAssembly.Memory} */
let memory;

/** @returns {Promise<void>} */
async function start() {
  const module = WebAssembly.compileStreaming(fetch("build/precis.wasm"));
  await Promise.all([module, import(new URL("build/wasm_exec.js", import.meta.url).href)]);
  const go = new Go();
  const instance = await WebAssembly.instantiate(await module, go.importObject);
  memory = /** @type {WebAssembly.Memory} */ (instance.exports.mem);
  go.run(instance);
}

/**
 * @param {keyof typeof precis} name
 * @param {...(string | Uint8Array)} input
 * @returns {any}
 */
function call(name, ...input) {
  const result = JSON.parse(precis[name](...input));
  if (result?.error) throw new Error(result.error);
  return result;
}

/**
 * @param {string} url
 * @returns {Promise<Uint8Array>}
 */
async function get(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

/**
 * @param {string} conversation
 * @param {GaugeFrame} frame
 * @returns {Promise<void>}
 */
async function rebase(conversation, frame) {
  const wanted = frame.counter.vocabulary ?? vocabulary;
  const [words, entries] = await Promise.all([
    wanted === vocabulary ? null : get(`/api/vocabularies/${wanted}`),
    frame.basis.seq <= seq ? null : get(`/api/conversations/${conversation}/log?after=${seq}`),
    started,
  ]);
  if (words) call("vocabulary", words);
  vocabulary = wanted;
  if (entries) seq = call("entries", entries);
  call("basis", JSON.stringify(frame));
}

/** @param {MessageEvent<PreviewJob>} event */
self.onmessage = async ({ data }) => {
  try {
    if (data.frame) await rebase(data.conversation, data.frame);
    if (data.attached !== undefined) call("files", ...(data.attached ? ["file", data.attached] : []));
    self.postMessage({ ...call("preview", JSON.stringify({ text: data.draft, settings: JSON.parse(data.changes) })), memory: memory.buffer.byteLength });
  } catch (error) {
    self.postMessage({ error: String(error) });
  }
};
