import { byId, toast } from "./dom.js";

/** Characters from which a paste becomes a file. */
const LONG_PASTE = 4000;
/** Bytes of files that one frame holds, once they are base64. */
const MOST_BYTES = 23 << 20;

/** @typedef {{name: string, data: string}} Attachment */

/** What goes with a draft: its files, and the request that it edits. Each is a chip that a click removes. */
export class Extras {
  /** @type {Map<Attachment, string>} each with its text, or only its name if it is no plain text */
  #files = new Map();
  #text = "";
  #edits = 0;
  #changed;

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = changed;
    const [picker, box] = [byId("files", HTMLInputElement), byId("composer")];
    byId("attach").addEventListener("click", () => picker.click());
    picker.addEventListener("change", () => this.#read([...(picker.files ?? [])]).then(() => (picker.value = "")));
    box.addEventListener("paste", (event) => {
      const text = event.clipboardData?.getData("text/plain") ?? "";
      const files = text.length >= LONG_PASTE ? [new File([text], "Pasted text")] : [...(event.clipboardData?.files ?? [])];
      if (files.length) event.preventDefault();
      this.#read(files);
    });
    addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
    addEventListener("drop", (event) => {
      if (event.dataTransfer?.files.length) event.preventDefault();
      this.#read([...(event.dataTransfer?.files ?? [])]);
    });
  }

  /** @returns {string} the text of all the files */
  get text() {
    return this.#text;
  }

  /** @returns {boolean} */
  get hasFiles() {
    return this.#files.size > 0;
  }

  /** @returns {Record<string, any>} the fields for the draft's frame; they are then forgotten */
  take() {
    const fields = { attachments: [...this.#files.keys()], ...(this.#edits ? { type: "edit", seq: this.#edits } : {}) };
    this.#files.clear();
    [this.#edits, this.#text] = [0, ""];
    byId("chips").replaceChildren();
    return fields;
  }

  /**
   * @param {Frame} frame one that was refused
   * @returns {void}
   */
  restore(frame) {
    for (const file of frame.attachments ?? []) this.#attach(file, "");
    if (frame.seq) this.edit(frame.seq, () => {});
  }

  /**
   * @param {number} seq
   * @param {() => void} cancelled
   * @returns {void}
   */
  edit(seq, cancelled) {
    document.getElementById("editing")?.remove();
    this.#edits = seq;
    chip(`Editing #${seq}, as a new branch`, () => {
      this.#edits = 0;
      cancelled();
    }).id = "editing";
  }

  /**
   * @param {File[]} files
   * @returns {Promise<void>}
   */
  async #read(files) {
    for (const file of files) {
      const taken = [...this.#files.keys()].reduce((sum, { data }) => sum + 0.75 * data.length, 0);
      if (taken + file.size > MOST_BYTES) toast(`${file.name} was not attached: one message may have 23 MB of files.`);
      else this.#attach({ name: file.name, data: await base64(file) }, await file.text());
    }
  }

  /**
   * @param {Attachment} file
   * @param {string} text its content, read as text
   * @returns {void}
   */
  #attach(file, text) {
    const recount = () => {
      this.#text = [...this.#files.values()].join("");
      this.#changed();
    };
    this.#files.set(file, `${file.name}\n${text.includes("\0") || text.startsWith("%PDF") ? "" : text}`);
    chip(file.name, () => this.#files.delete(file) && recount());
    recount();
  }
}

/**
 * @param {string} label
 * @param {() => void} removed
 * @returns {Element}
 */
function chip(label, removed) {
  const button = document.importNode(byId("chip", HTMLTemplateElement).content, true).children[0];
  button.textContent = label;
  button.ariaLabel = `Remove: ${label}`;
  button.addEventListener("click", () => {
    button.remove();
    removed();
    byId("composer").focus();
  });
  return byId("chips").appendChild(button);
}

/**
 * @param {File} file
 * @returns {Promise<string>}
 */
function base64(file) {
  return new Promise((done, failed) => {
    const reader = new FileReader();
    reader.onload = () => done(String(reader.result).split(";base64,")[1] ?? "");
    reader.onerror = failed;
    reader.readAsDataURL(file);
  });
}
