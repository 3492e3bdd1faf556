// The page's state, and the shapes that the server and the WASM send. docs/api.md describes the server's.

interface Gauge {
  used: number;
  window: number;
  exact: boolean;
  parts: Record<string, number>;
  reserve: number;
  threshold: number;
  compact_from: number;
  cached: number;
  tools?: ToolsInView;
}

interface ToolsInView {
  names: string[];
  of: number;
}

/** What the server says that a draft would recall, and the tools that it would be offered. */
interface Foreseen {
  recalled: object[];
  offer?: object;
}

interface GaugeFrame extends Gauge {
  basis: {
    seq: number;
    rules: { model: { name: string }; policy: Record<string, any>; deferral?: object; memory?: { searches: boolean } };
    embeds?: boolean;
    words_alone?: string;
  };
  counter: { vocabulary?: string };
  fork?: { parent: number };
  awaits_consent?: string;
}

interface Preview {
  gauge: Gauge;
  plan: { mask?: { seq: number }[]; cut?: { seq: number; journal?: object }; refused?: boolean };
  text: string;
  /** Bytes that the worker's WASM has taken. */
  memory?: number;
}

type PreviewFile = DraftFile & { content?: Blob };

/** The frame and the files are there only if they have changed. */
interface PreviewJob {
  conversation: string;
  draft: { text?: string; audit?: boolean; settings: Record<string, any> } & Partial<Foreseen>;
  frame?: GaugeFrame;
  reread?: boolean;
  files?: PreviewFile[];
}

/** A file of a draft. Its content lies in storage, under the id. */
interface DraftFile {
  id: string;
  name: string;
  size: number;
  /** The one that the user chose, for a file that is not Unicode. */
  encoding?: string;
}

/** The request that a draft is to take the place of. */
interface Edit {
  seq: number;
  /** An entry of the branch on which the edit was begun. */
  branch: number;
  original: string;
  /** Those that the request was sent with, and the numbers of those that the edit goes without. */
  files: { seq: number; name: string }[];
  drop: number[];
}

interface Draft {
  text: string;
  files: DraftFile[];
  edit?: Edit;
}

interface Sent extends Draft {
  key: string;
  branch: number;
}

type Moves = Record<string, string | boolean | undefined>;

/** The part of the state that outlives a reload in the browser's storage. */
interface Kept {
  /** The new message, and then any edits that were begun over it. The last is in the message box. */
  drafts: Draft[];
  /** The messages that the server has not acknowledged. */
  sent: Sent[];
  /** The settings that are not applied. */
  moved: Moves;
}

/** A change to the view that waits to be confirmed. */
interface Proposal {
  request: Frame;
  beside: string;
  question: string;
  /** In words, as it was when the log ended at `seq`. */
  cost: string;
  seq: number;
  settle(made: boolean): void;
}

interface State extends Kept {
  /** Empty until the server has opened a new chat. */
  conversation: string;
  /** The last entry that the server has sent. */
  seq: number;
  /** The entry round which the thread is read, or 0 for the end of the active branch. */
  at: number;
  /** What the model sees is shown in place of the thread. */
  view: boolean;
  connection: "opening" | "open" | "lost";
  /** The `state` of the last status. */
  activity: string;
  /** The settings are open. */
  panel: boolean;
  proposal: Proposal | null;
  /** The server has not yet sent the gauge for the branch that the draft would join. */
  placing: boolean;
  /** Error messages, by the id of the element that shows them. */
  refusals: Record<string, { reason: string; cause?: string }>;
  /** Why the conversation cannot be opened, or "". */
  unopened: string;
  /** Why the engine cannot answer, or "". */
  engine: string;
  /** The keys of the sent messages that wait for it. */
  held: string[];
}

interface Setup {
  system?: string;
  sampling?: Record<string, number>;
}

type Frame = { type: string } & Record<string, any>;

/** Go's loader, from wasm_exec.js. */
declare class Go {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}

/** The functions of wasm/main.go. Each takes text or bytes, and returns JSON: a result or `{error}`. */
declare const precis: Record<
  "vocabulary" | "entries" | "basis" | "files" | "preview",
  (...input: (string | Uint8Array)[]) => string
>;
