// Models and test folders as ONNX files, for the page to download.
import { onnxFilesOf } from "relayscope";
import type { WrittenFiles, WrittenModel } from "../protocol.js";
import { foldedInputs, generatedIn, type ShownRun, shownModel } from "./shown-model.js";

/** Each piece goes into a Blob as it comes, since a browser can keep those on disk. */
export function blobsOf(files: Record<string, Iterable<Uint8Array>>): WrittenFiles {
  const blobOf = (pieces: Iterable<Uint8Array>) => new Blob(Array.from(pieces, (one) => new Blob([one as BlobPart])));
  return Object.fromEntries(Object.entries(files).map(([name, pieces]) => [name, blobOf(pieces)]));
}

export function writeShownModel(run: ShownRun, name: string, withGenerated: boolean): WrittenModel {
  const model = shownModel(run, withGenerated);
  try {
    return {
      files: blobsOf(onnxFilesOf(model, name)),
      inputs: model.inputs.map((port) => port.name),
      outputs: model.outputs.map((port) => port.name),
      generated: generatedIn(run, model, "weight"),
      folded: foldedInputs(run),
    };
  } finally {
    model.dispose();
  }
}
