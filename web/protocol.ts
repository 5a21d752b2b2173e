// What the page and its worker say to each other. The calls themselves are the methods of worker/session.ts.
import type {
  AgainstOptions,
  BoundScene,
  EngineComparison,
  ModuleListing,
  PrecisionOutcome,
  PrecisionReport,
  Reduction,
  Reproducer,
  ReproducerOptions,
  SceneComparison,
} from "relayscope";
import type { Backend } from "./onnxruntime/messages.js";
import type { Item } from "./panels.js";

export interface Problem {
  message: string;
  line?: number;
  column?: number;
}

/** How far a run or an analysis has come, or the phase of one that has several. */
export interface Progress {
  done: number;
  total: number;
  phase?: string;
}

export type Bindings = Omit<BoundScene, "model" | "declaredInputs">;

export interface RunResult extends Bindings {
  items: Item[];
  /** How many of the items, from the first, have been summarised. */
  summarised: number;
  /** How many were run. */
  counts: { node: number; layer: number };
  warnings: string[];
  milliseconds: number;
  /** A binary model as Relay text. The items' lines are then lines of this. */
  listing: string | undefined;
}

/** A model that loads but fails to run has both a problem and a result, in which little or nothing is readable. */
export interface RunOutcome {
  modules: ModuleListing[];
  result?: RunResult;
  problem?: Problem;
}

export type Summary = Pick<Item, "stats" | "change">;

export interface StageRow {
  pass: string;
  occurrence: number;
  summary: string;
  changed: boolean;
  /** How many calls of operators are left. */
  calls: number;
}

export interface ListingLine {
  text: string;
  /** Those whose work it does. */
  nodes?: string[];
  mark?: "added" | "removed";
}

export interface Pipeline {
  stages: StageRow[];
  /** The index of the one that was run. */
  current: number;
  /** That stage, set against the one before. */
  relay: ListingLine[];
  /** The largest difference of its outputs from the source's. */
  drift: number | undefined;
}

export type ComparisonResult = Omit<SceneComparison, "tensorsOf">;

export interface CheckRequest extends Pick<AgainstOptions, "rtol" | "atol" | "steps" | "isolate"> {
  backend: Backend;
}

export interface EngineFindings extends Omit<EngineComparison, "tensors" | "outputTensors"> {
  /** The GPU's name, if the check was on one. */
  adapter: string | undefined;
}

export type CheckResult = ComparisonResult & EngineFindings;

export interface ReducedModel extends Pick<Reduction, "layers" | "before" | "failure"> {
  /** A folder in the layout of ONNX's tests. */
  zip: Blob;
}

export type ReproducerFormat = ReproducerOptions["format"];

export type CutReproducer = Pick<Reproducer, "files" | "scene">;

/** By their names. */
export type WrittenFiles = Record<string, Blob>;

export interface WrittenModel {
  files: WrittenFiles;
  inputs: string[];
  outputs: string[];
  /** The weights that have no value but a generated one. */
  generated: string[];
  /** The inputs that a pass has made constants. */
  folded: string[];
}

export type Measured = PrecisionOutcome & { summary: string };

export interface Studied {
  report: PrecisionReport;
  /** The report's outcomes. */
  measures: { before: Measured; after: Measured };
  /** The parameters whose values in the study were generated. */
  generated: { inputs: string[]; weights: string[] };
  /** About the files of inputs. */
  warnings: string[];
}

/** The page's answer when the worker asks it to read a Blob. */
export type BlobContents = { read: number; bytes: ArrayBuffer } | { read: number; failure: string };

/** A session is one store's part of the worker. It begins with its first call. */
export type Request =
  | { id: number; session: number; call: string; input: unknown; wasmUrl: string | undefined }
  | { close: number }
  | BlobContents;

/** Errors lose their own fields between threads, so a failure travels as a Problem. After a fatal one the worker is unsound. */
export type Reply =
  | { id: number; result: unknown }
  | { id: number; problem: Problem; fatal: boolean }
  | { session: number; progress: Progress; job?: number }
  | { read: number; blob: Blob };
