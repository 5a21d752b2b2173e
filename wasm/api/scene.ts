// A scene: everything that one run in the inspector depends on, and how it is being looked at. A link holds one.

import type { CompareOptions } from "./compare/types.js";
import type { Tensor } from "./types.js";

/** A file that is carried along, or else known by its hash and found by its URL or its name. */
export interface SceneFile {
  name: string;
  size: number;
  /** In hexadecimal. */
  sha256: string;
  url?: string;
  bytes?: Uint8Array;
  /** For a file of one tensor: the parameter that it is for. By default the one it is named after, or the only one left. */
  parameter?: string;
  /**
   * Whether its tensors are converted to their parameters' types, and it may be text or raw data. Scenes of version 1
   * lack it, and run without a file that needs it.
   */
  convert?: boolean;
  /** What the run uses of it, from `usedPart`. It takes the file's place wherever the file is carried. */
  part?: SceneFile;
}

/** A change to a node's value, which what follows then sees. */
export type SceneEdit =
  { kind: "zero"; node: string; axis: number; index: number } | { kind: "replace"; node: string; tensor: Tensor };

/** Settings of the inspector's views. Keys that a release does not know are kept. */
export type SceneView = Record<string, string | number | boolean>;

/** The measures are of the finite values, to six digits, and NaN if there are none. */
export interface NodeFingerprint {
  name: string;
  min: number;
  max: number;
  mean: number;
  std: number;
  /** A sum with a fixed pseudo-random weight for each position. */
  projection: number;
  nans: number;
  infs: number;
}

/** A few statistics of some of the nodes, by which another machine can tell that it got the same results. */
export interface Fingerprint {
  /** How many nodes the run had. */
  total: number;
  nodes: NodeFingerprint[];
}

/** A point in the model's pipeline. */
export interface SceneStage {
  optLevel: number;
  disable: string[];
  /** As in a `Stage`. */
  pass: string;
  /** Which of the stages of that name, from 1. */
  occurrence: number;
}

/** What the run should agree with. With no model and no files: the model as written, unedited, on the plain kernels. */
export interface SceneReference extends Pick<CompareOptions, "rtol" | "atol" | "steps" | "layout" | "isolate"> {
  /** A second model, which is run on the same inputs. */
  model?: string | SceneFile;
  /** As in `Scene`, for that model. */
  tvm?: string;
  /** Its weights, or else what `readReference` takes. */
  files: SceneFile[];
  /** From the other side's names to those of nodes. */
  rename: Record<string, string>;
}

/** Stops and edits that name the nodes of another module or stage, and are in force only there. */
export type WaitingChanges = Pick<Scene, "module" | "stage" | "until" | "edits">;

export interface Scene {
  /** Relay text, or a model's file. */
  model: string | SceneFile;
  /** Which of the modules in the text. */
  module?: number;
  /** As `load` takes it. A scene of version 1 has `"guess"`, which reads its text as it was read then. */
  tvm?: string;
  /** Tensor files, and ONNX's external data. */
  files: SceneFile[];
  /** From a key in those files to a parameter. */
  rename: Record<string, string>;
  /** Typed, drawn or preprocessed inputs. They take the place of what the files give. */
  inputs: Record<string, Tensor>;
  /** For whatever has no value. */
  seed: number;
  /** Parameters that are generated although a file has a tensor for them, which does not fit. */
  generate?: string[];
  /** Whether the companions of token ids among `inputs` are generated too, as in version 1. */
  fillCompanions?: boolean;
  /** What is run in place of the model as it was written. `until` and `edits` then name that stage's nodes. */
  stage?: SceneStage;
  /** The nodes to stop at. */
  until: string[];
  edits: SceneEdit[];
  /** The run does not depend on these, and a link does not hold them. */
  waiting?: WaitingChanges[];
  reference?: SceneReference;
  selection?: string;
  view: SceneView;
  note?: string;
  fingerprint?: Fingerprint;
}
