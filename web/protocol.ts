// What the page and its worker say to each other.
import type {
  BoundScene,
  ComparisonRow,
  Fingerprint,
  FingerprintCheck,
  Health,
  LoweredKernel,
  ModuleListing,
  NonFiniteExplanation,
  Profile,
  Progress,
  ReadTensorOptions,
  Reproducer,
  SceneComparison,
  SceneReference,
  Stats,
  Tensor,
  Terms,
  UsedPart,
  UsedPartOptions,
  Value,
} from "relayscope";
import type { ArrivalCalls, SceneRequest } from "./arrivals/calls.js";
import type { ArchiveVersion, Context, Described, DescribedValue, Item } from "./panels.js";

export interface Problem {
  message: string;
  line?: number;
  column?: number;
}

export interface RunRequest extends SceneRequest {
  /** Names this run in later calls. */
  run: number;
}

export type Bindings = Omit<BoundScene, "model">;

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

export type CutReproducer = Pick<Reproducer, "files" | "scene">;

interface Subject {
  run: number;
  name: string;
}

export interface Calls extends ArrivalCalls {
  run(request: RunRequest): Promise<RunOutcome>;
  /** Loads and binds, and runs nothing. A model that does not load has no items. */
  list(request: SceneRequest): Promise<Item[]>;
  /** What the files would bind. It leaves the latest run as it is. */
  bind(request: SceneRequest): Promise<Bindings>;
  /** Ends the run under way at its next node. */
  abort(nothing: null): void;
  /** Of as many items as take a few milliseconds, so that other calls never wait long. */
  summarise(request: { run: number; from: number }): Summary[];
  pipeline(request: { run: number }): Pipeline;
  /** The one that does a node's work. */
  kernel(subject: Subject): LoweredKernel | null;
  lineage(subject: Subject): string | undefined;
  value(subject: Subject): Value;
  stats(subject: Subject): Stats;
  described(subject: Subject): DescribedValue;
  context(subject: Subject & { hasHistory: boolean }): Context;
  operands(subject: Subject): DescribedValue[];
  terms(subject: Subject & { index: number[] }): Terms | null;
  fingerprint(request: { run: number; include: string[] }): Fingerprint;
  checkFingerprint(request: { run: number; fingerprint: Fingerprint }): FingerprintCheck;
  /** `run` is the scene's, if it succeeded. The files that are not among `files` are taken to be missing. */
  usedPart(
    request: SceneRequest & { run: number | undefined } & Pick<UsedPartOptions, "comparison" | "largest">,
  ): Promise<UsedPart>;
  /** Without a reference, it frees the last one. */
  compare(request: {
    run: number;
    reference: SceneReference | undefined;
    nodes: boolean;
    files: Map<string, Blob>;
  }): Promise<ComparisonResult | undefined>;
  /** Ours, theirs and the difference. */
  comparedTensors(request: { run: number; row: ComparisonRow }): Described[];
  health(request: { run: number; nodes: boolean }): { nonFinite: NonFiniteExplanation | null; health: Health };
  profile(request: { run: number; nodes: boolean }): Profile;
  reproduce(subject: Subject & { round?: number; nodes: boolean }): CutReproducer;
  reproduceRow(request: { run: number; row: ComparisonRow }): Promise<CutReproducer>;
  write(tensor: Tensor): Uint8Array;
  archive(request: { run: number; version: ArchiveVersion; nodes: boolean }): Uint8Array;
  parse(input: { file: File } & ReadTensorOptions): Promise<{ tensor: Tensor; warnings: string[] }>;
}

/** The page's answer when the worker asks it to read a Blob. */
export type BlobContents = { read: number; bytes: ArrayBuffer } | { read: number; failure: string };

/** A session is one store's part of the worker. It begins with its first call. */
export type Request =
  | { id: number; session: number; call: keyof Calls; input: unknown; wasmUrl: string | undefined }
  | { close: number }
  | BlobContents;

/** Errors lose their own fields between threads, so a failure travels as a Problem. After a fatal one the worker is unsound. */
export type Reply =
  | { id: number; result: unknown }
  | { id: number; problem: Problem; fatal: boolean }
  | { session: number; progress: Progress }
  | { read: number; blob: Blob };
