// Withdraws a message that waits for its turn, and puts it back in the message box with its files.
import { byId } from "./dom.js";
import { ask } from "./server.js";
import { COMPOSER, putBack, refuse } from "./state.js";
import { keepFile } from "./storage.js";

/**
 * @param {HTMLFormElement} form the message's
 * @param {Frame} request
 * @returns {Promise<void>}
 */
export async function withdraw(form, request) {
  /** @type {{text: string, files: {name: string, address: string}[]}} */
  const { text, files } = JSON.parse(form.dataset.draft ?? "");
  const contents = await Promise.all(files.map(({ address }) => download(address))).catch(() => null);
  if (!contents) return refuse(COMPOSER, "Précis cannot be reached, so the message was not withdrawn.");
  if (!(await ask(request, COMPOSER))) return;
  putBack({ text, files: files.map(({ name }, i) => keepFile(name, contents[i])) });
  byId("composer").focus();
}

/**
 * @param {string} address
 * @returns {Promise<Blob>}
 */
async function download(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(response.statusText);
  return response.blob();
}
