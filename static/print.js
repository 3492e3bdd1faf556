// A chat's page holds only part of a long thread, so printing fetches the complete printout and prints that.

document.getElementById("print")?.addEventListener("click", () => print());

addEventListener("beforeprint", () => {
  const link = document.querySelector("#about [data-printout]");
  const showsThread = document.getElementById("thread")?.hidden === false;
  if (!(link instanceof HTMLAnchorElement) || !showsThread) return;
  const printout = loadSynchronously(link.href)?.getElementById("printout");
  if (printout) document.body.append(printout);
});

addEventListener("afterprint", () => document.querySelector("body > #printout")?.remove());

/**
 * Blocks until the page is here, since the browser prints as soon as the event's listeners have returned.
 * @param {string} url
 * @returns {Document | null} null if the server is away; the page then prints what it has
 */
function loadSynchronously(url) {
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  try {
    request.send();
  } catch {
    return null;
  }
  return new DOMParser().parseFromString(request.responseText, "text/html");
}
