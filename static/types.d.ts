// The shapes that the server and the WASM send. docs/api.md describes them.

interface Gauge {
  used: number;
  window: number;
  exact: boolean;
  parts: Record<string, number>;
  reserve: number;
  threshold: number;
  compact_from: number;
  cached: number;
}

interface GaugeFrame extends Gauge {
  basis: { seq: number; rules: { model: { name: string; sampling: Record<string, number> | null }; policy: Record<string, any> } };
  counter: { vocabulary?: string };
}

interface Preview {
  gauge: Gauge;
  plan: { mask?: { seq: number }[]; cut?: { seq: number }; refused?: boolean };
  text: string;
  /** Bytes that the worker's WASM has taken. */
  memory?: number;
}

interface PreviewJob {
  conversation: string;
  frame?: GaugeFrame;
  draft: string;
  changes: string;
  /** The text of the draft's files, if it has changed. */
  attached?: string;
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
declare const precis: Record<"vocabulary" | "entries" | "basis" | "files" | "preview", (...input: (string | Uint8Array)[]) => string>;
