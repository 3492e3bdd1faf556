// An expression for a chat page: given the settings that have been moved there, it says how the page differs from a
// fresh load of its address, or returns "".
async (moved) => {
  const html = await (await fetch(location.href)).text();
  const fresh = new DOMParser().parseFromString(html, "text/html");
  const chat = document.getElementById("chat");
  if (chat.dataset.asking === "true" || chat.dataset.drawing === "true") return "the page is still at work";
  if (chat.dataset.state !== fresh.getElementById("chat").dataset.state) return `the state is ${chat.dataset.state}`;

  // What the reader has opened, the preview, refusals and the reader's time zone are not the server's to draw.
  const drawn = (page, id) => {
    const copy = fresh.importNode(page.getElementById(id), true);
    for (const own of copy.querySelectorAll(".refusal, local-time, [data-loss]")) own.remove();
    for (const fold of copy.querySelectorAll("[open]")) fold.removeAttribute("open");
    for (const row of copy.querySelectorAll(".will-mask, .will-cut")) row.classList.remove("will-mask", "will-cut");
    for (const mark of copy.querySelectorAll("mark")) mark.replaceWith(...mark.childNodes); // gone once it is redrawn
    return copy.hidden ? [] : [...copy.children].map((child) => child.outerHTML);
  };
  for (const id of ["thread", "view", "partial", "ending", "queue", "pending"]) {
    const [got, want] = [drawn(document, id), drawn(fresh, id)];
    const at = [...got, ""].findIndex((row, i) => row !== (want[i] ?? ""));
    if (at >= 0) return `#${id} has\n${got[at]}\nand a fresh load\n${want[at]}`;
  }
  const work = (page) => page.getElementById("account").textContent;
  const showsWork = document.getElementById("account").checkVisibility();
  if (showsWork && work(document) !== work(fresh)) return `the totals are ${work(document)}, and not ${work(fresh)}`;
  if (document.title !== fresh.title) return `the title is ${document.title}`;

  const fields = (page) => [...page.querySelectorAll("#settings :is([name], [data-setup])")];
  const valueOf = (field) => String(field.type === "checkbox" ? field.checked : field.value);
  const inForce = fields(fresh).map(valueOf);
  for (const [i, field] of fields(document).entries()) {
    const want = Object.entries(moved).find(([selector]) => field.matches(selector))?.[1] ?? inForce[i];
    if (valueOf(field) !== want) return `${field.name || field.dataset.setup} is ${valueOf(field)}, and not ${want}`;
  }
  return "";
}
