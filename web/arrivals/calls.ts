// What the page asks its worker about files that arrive. None of it touches the latest run.
import type { PortInfo, Scene } from "relayscope";

export interface KindRequest {
  name: string;
  contents: Blob;
}

export interface SceneRequest {
  scene: Scene;
  /** The scene's files, by SHA-256. The worker reads a Blob only through worker/blobs.ts. */
  files: Map<string, Blob>;
}

/** The names in a model that a tensor or its file may have. */
export interface Survey {
  /** The parameters without a value. */
  inputs: PortInfo[];
  /** The parameters with one. */
  held: PortInfo[];
  outputs: string[];
  /** Every name of every node and output, and the paths of PyTorch's modules. */
  nodes: Set<string>;
}
