// The user's edits of the view: pin, restore, undo and summary. A dry run shows the cost before the user confirms, and
// is repeated whenever the conversation changes.
import { byId, setText } from "./dom.js";
import { askHere, on } from "./server.js";
import { set, state, watch } from "./state.js";

const confirm = byId("confirm-yes", HTMLButtonElement);

/**
 * @param {Frame} request
 * @param {string} beside where a refusal is shown
 * @param {string} question what is to be confirmed
 * @returns {Promise<boolean>} whether the change was confirmed and made
 */
export function propose(request, beside, question) {
  cancelProposal();
  return new Promise((settle) => {
    set({ proposal: { request, beside, question, settle, cost: "", seq: -1 } });
    price().then(() => state.proposal?.request === request && confirm.focus());
  });
}

/** @returns {void} */
export function cancelProposal() {
  if (state.proposal) close(state.proposal, false);
}

/**
 * @param {Proposal} proposal
 * @param {boolean} made
 * @returns {void}
 */
function close(proposal, made) {
  if (state.proposal?.request === proposal.request) set({ proposal: null });
  proposal.settle(made);
}

/** @returns {Promise<void>} */
async function price() {
  const { proposal } = state;
  if (!proposal) return;
  const { seq } = state;
  const cost = await askHere({ ...proposal.request, dry: true }, proposal.beside);
  if (!cost) close(proposal, false);
  else if (state.proposal?.request === proposal.request) set({ proposal: { ...proposal, cost: cost.text, seq } });
}

watch(["proposal", "seq", "activity"], () => {
  const { proposal } = state;
  const holds = proposal?.seq === state.seq && state.activity === "idle";
  byId("confirm").hidden = !proposal?.cost;
  confirm.disabled = !holds;
  const cost = holds ? proposal.cost : "This can be confirmed once the reply has ended.";
  setText(byId("cost"), proposal ? `${proposal.question} ${cost}` : "");
});

on("gauge", () => state.activity === "idle" && price());
on("status", (status) => status.state === "idle" && state.proposal?.seq !== state.seq && price());

byId("confirm-no").addEventListener("click", cancelProposal);
confirm.addEventListener("click", async () => {
  const { proposal } = state;
  if (!proposal) return;
  set({ proposal: null });
  proposal.settle(Boolean(await askHere(proposal.request, proposal.beside)));
});
