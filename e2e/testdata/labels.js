// An expression for a chat page that shows the active branch: it says how a label or a figure differs from what the
// model would get next, or returns "".
async () => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const figure = (text, pattern) => Number(text.match(pattern)?.[1].replaceAll(",", "") ?? 0);
  const address = `/api/conversations/${document.getElementById("chat").dataset.conversation}`;
  const [view, about] = await Promise.all([`${address}/view`, address].map(async (url) => (await fetch(url)).json()));
  const prompt = view.messages.map((message) => message.content ?? "").join("\n");
  const has = (element) => prompt.includes(element.textContent.trim());
  const faults = [];
  const want = (holds, element, what) => holds || faults.push(`${what}: ${element.outerHTML.slice(0, 900)}`);

  const compactions = all("[data-marker=compaction]:not(.undone)");
  const inForce = compactions.filter((marker) => !marker.querySelector("summary").textContent.includes("replaced"));
  const summarised = /\[(Machine-written summary|Journal of the earlier)/.test(prompt);
  if (inForce.length !== Number(summarised)) return `${inForce.length} summaries are said to be in force`;
  for (const marker of compactions) {
    const saysSeen = marker.querySelector(".note").textContent.includes("The model sees it");
    want(saysSeen === inForce.includes(marker), marker, "its note and its heading disagree");
    const lines = marker.querySelector(".plain").textContent.split("\n");
    want(!saysSeen || lines.every((line) => prompt.includes(line)), marker, "the model does not see this summary");
  }
  for (const title of all(".marker .fold > summary").filter((each) => / kept /.test(each.textContent))) {
    want(has(title.nextElementSibling), title.parentElement, "this is not kept");
  }
  for (const note of all("[data-marker=pin]:not([hidden]) .plain")) want(has(note), note, "this is not pinned");

  let missing = 0; // bytes of the thread's texts that the prompt lacks
  for (const row of all("#thread > [data-role]")) {
    const seq = row.id.slice(1);
    const tags = all(".tag", row).map((tag) => tag.textContent).join();
    const placeholder = figure(prompt, new RegExp(`#${seq} MASKED: [^,]*, (\\d+) tokens`));
    want(figure(tags, /left out · ([\d,]+)/) === placeholder, row, `its placeholder has ${placeholder} tokens`);
    want(row.textContent.includes("only a placeholder") === placeholder > 0, row, "its note is wrong");
    want(placeholder === 0 || row.matches("[data-marker=mask]"), row, "it has no marker");

    const text = row.querySelector(".bubble .plain, :scope > pre, .prose");
    const tail = inForce[0]?.compareDocumentPosition(row) ?? Node.DOCUMENT_POSITION_FOLLOWING;
    const inTail = Boolean(tail & Node.DOCUMENT_POSITION_FOLLOWING);
    const clip = figure(prompt, new RegExp(`(\\d+) tokens of #${seq} CLIPPED`));
    const clippedBy = figure(all(".tag", row).map((tag) => tag.title).join(), /It lacks ([\d,]+)/);
    const selected = prompt.includes(`Only parts of message #${seq} fit`); // a selection's notices give no tokens
    want(!inTail || (selected ? clippedBy > 0 : clippedBy === clip), row, `the prompt has it clipped by ${clip}`);
    want(clippedBy > 0 === /\d% left out/.test(tags), row, "its tag and its note disagree");
    want(!inTail || !/compacted/.test(tags), row, "it lies after the cut");
    if (!text || row.dataset.role === "assistant") continue;
    const saidWhole = tags.includes("pinned") || (inTail && !/left out/.test(tags));
    want(!saidWhole || has(text), row, "the model does not get all of it");
    if (!has(text)) missing += text.textContent.length;
  }

  const stillMasked = all(".marker:not([data-marker], .undone) > summary").map(({ textContent: heading }) =>
    heading.includes("no longer") ? 0 : figure(heading, /(\d+) still/) || figure(heading, /Left out (\d+)/),
  );
  const placeholders = prompt.match(/#\d+ MASKED/g)?.length ?? 0;
  if (stillMasked.some(Boolean) && placeholders === 0 && !all(".shortening, [data-marker=recall]").length) {
    faults.push("a mask is said to hold, and nothing is masked");
  }

  const shortened = summarised || /MASKED|CLIPPED/.test(prompt);
  if (about.compactions !== compactions.length) faults.push(`the history counts ${about.compactions} compactions`);
  const audits = document.querySelector("[name=audit]").defaultChecked; // which lifts masks only for the while
  if (!shortened && !missing && !audits && about.freed > 0) faults.push(`the history claims ${about.freed} tokens`);
  if (/CLIPPED/.test(prompt) && about.freed <= 0) faults.push("the history counts no clip");
  return faults[0] ?? "";
}
