// Shows which encoding each file of the draft will be read as, if it is not Unicode, and lets the user choose another.
// The server makes the guess and the sample, so that they are what the model will get.
import { byId, cloneTemplate, setText } from "./dom.js";
import { draft, watch, write } from "./state.js";
import { tryOrUndefined, contentOf } from "./storage.js";

/** @type {Map<string, EncodingRow>} by the file's id */
const rows = new Map();

class EncodingRow {
  element = cloneTemplate("encoding-choice");
  #select = this.element.getElementsByTagName("select")[0];
  #file;

  /** @param {DraftFile} file */
  constructor(file) {
    this.#file = file;
    this.element.toggleAttribute("hidden", true);
    setText(this.element.getElementsByTagName("b")[0], file.name);
    this.#select.addEventListener("change", () => this.#choose(this.#select.value));
    this.#preview();
  }

  /**
   * @param {string} encoding
   * @returns {void}
   */
  #choose(encoding) {
    const chosen = { ...this.#file, encoding };
    this.#file = chosen;
    write({ files: draft().files.map((file) => (file.id === chosen.id ? chosen : file)) });
    this.#preview();
  }

  /** @returns {Promise<void>} */
  async #preview() {
    const file = this.#file;
    const { encoding, sample = "" } = await fetchPreview(file);
    if (file !== this.#file) return; // the user has chosen again meanwhile
    setText(this.element.getElementsByTagName("output")[0], sample);
    if (!encoding) return;
    if (![...this.#select.options].some(({ value }) => value === encoding)) this.#select.add(new Option(encoding));
    this.#select.value = encoding;
    this.element.toggleAttribute("hidden", false);
  }
}

/**
 * @param {DraftFile} file
 * @returns {Promise<{encoding?: string, sample?: string}>} empty if there is no choice, or the server is unreachable
 */
async function fetchPreview(file) {
  try {
    const body = await (await contentOf(file))?.arrayBuffer();
    if (!body || !isAmbiguous(new Uint8Array(body))) return {};
    const query = new URLSearchParams({ name: file.name, encoding: file.encoding ?? "" });
    const response = await fetch(`/api/encoding?${query}`, { method: "POST", body });
    return await response.json();
  } catch {
    return {}; // the message still says how the file was read, once it is sent
  }
}

/**
 * @param {Uint8Array} bytes
 * @returns {boolean} false for UTF-8, and for UTF-16, pictures and documents, which have zero bytes
 */
function isAmbiguous(bytes) {
  if (bytes.includes(0)) return false;
  return tryOrUndefined(() => new TextDecoder("utf-8", { fatal: true }).decode(bytes)) === undefined;
}

watch(["drafts"], () => {
  const { files } = draft();
  for (const [id, row] of rows) {
    if (files.some((file) => file.id === id)) continue;
    row.element.remove();
    rows.delete(id);
  }
  for (const file of files.filter(({ id }) => !rows.has(id))) {
    const row = new EncodingRow(file);
    rows.set(file.id, row);
    byId("encodings").append(row.element);
  }
});
