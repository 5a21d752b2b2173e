// A scene's model with its files bound, and what became of each of their tensors.

import type { Model } from "../api/model.js";
import type { SceneFile } from "../api/scene.js";
import type { DType } from "../api/types.js";

/** Gives a file that a scene does not carry. Weights that do not fit the memory can stay in a Blob. */
export type SceneFileReader = (file: SceneFile) => Promise<Uint8Array | Blob>;

/** One tensor of one of a scene's files. */
export interface FileEntry {
  file: string;
  /** Its place among the scene's files, two of which may have one name. */
  fileIndex: number;
  key: string;
  dtype: DType;
  shape: number[];
  /** Whether its file is of a format that holds just one tensor. */
  isSingle?: boolean;
}

export interface Misfit extends Pick<FileEntry, "file" | "fileIndex" | "key"> {
  parameter: string;
  /** Why it does not fit. */
  message: string;
}

export interface BoundScene {
  model: Model;
  /** The parameters that the model's own file gives no value. */
  declaredInputs: string[];
  /** Which tensor each parameter took. */
  bindings: (FileEntry & { parameter: string })[];
  /** The tensors that none took, which `rename` (or for a file of one tensor its `parameter`) can place. */
  unused: FileEntry[];
  /** Why a file bound nothing. The scene runs without it, so these must be shown. */
  problems: { file: string; message: string }[];
  /** The tensors that name a parameter and do not fit it. The rest of their files is bound. */
  misfits: Misfit[];
}
