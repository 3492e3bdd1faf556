// A web worker that runs the WASM off the main thread. It fetches what Go needs, and has no rules of its own.

/** Characters of one file past which it is left to the server, so that typing stays quick. */
const MAX_CHARACTERS = 4 << 20;

const started = start();
started.catch(() => {}); // each job reports it
let vocabulary = "";
let seq = 0;
/** @type {string[]} the names of the draft's files that are not counted */
let unread = [];
/** @type {Map<string, string | null>} the texts of the draft's files, so that each is read once */
let texts = new Map();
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
    (frame.fork?.parent ?? frame.basis.seq) <= seq ? null : get(`/api/conversations/${conversation}/log?after=${seq}`),
    started,
  ]);
  if (words) call("vocabulary", words);
  vocabulary = wanted;
  if (entries) seq = call("entries", entries);
  call("basis", JSON.stringify(frame));
}

/**
 * @param {PreviewFile} file
 * @returns {Promise<string | null>} null unless it is plain UTF-8, which the server passes on as it is
 */
async function plainTextOf({ name, content }) {
  const mayBePage = /\.(x?html?|xls|doc)$/i.test(name);
  if (!content || mayBePage) return null;
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(await content.arrayBuffer());
    return text.includes("\0") || /^\s*%PDF-\d/.test(text) ? null : text.replace(/\r\n?/g, "\n");
  } catch {
    return null;
  }
}

/**
 * @param {PreviewFile} file
 * @returns {Promise<string | null>} null for a picture, and for a file that the server cannot read
 */
async function textFromServer({ name, content, encoding = "" }) {
  if (!content || content.type.startsWith("image/")) return null;
  try {
    const response = await fetch(`/api/text?${new URLSearchParams({ name, encoding })}`, { method: "POST", body: content });
    return (await response.json()).text ?? null;
  } catch {
    return null;
  }
}

/**
 * @param {PreviewFile[]} files
 * @returns {Promise<void>}
 */
async function attach(files) {
  const known = texts;
  texts = new Map();
  unread = [];
  const read = [];
  for (const file of files) {
    const key = `${file.id} ${file.encoding}`;
    const text = known.has(key) ? known.get(key) : ((await plainTextOf(file)) ?? (await textFromServer(file)));
    const isCounted = typeof text === "string" && text.length <= MAX_CHARACTERS;
    texts.set(key, isCounted ? text : null);
    if (isCounted) read.push(file.name, text);
    else unread.push(file.name);
  }
  call("files", ...read);
}

/** @param {MessageEvent<PreviewJob>} event */
self.onmessage = async ({ data }) => {
  try {
    if (data.reread) seq = 0;
    if (data.frame) await rebase(data.conversation, data.frame);
    if (data.files) await attach(data.files);
    const preview = call("preview", JSON.stringify({ ...data.draft, unread }));
    self.postMessage({ ...preview, memory: memory.buffer.byteLength });
  } catch (error) {
    self.postMessage({ error: String(error) });
  }
};
