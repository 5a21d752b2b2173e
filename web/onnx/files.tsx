// The names of the ONNX files that the page writes, and the buttons that save them.
import type { Scene } from "relayscope";
import { baseName, stemOf } from "../logic/files.js";
import { sizeText } from "../logic/numbers.js";
import type { WrittenFiles } from "../protocol.js";
import { Button } from "../ui/buttons.js";
import { saveFile } from "../ui/save-file.js";

/** It says how the model differs from the file that it came from, as in `net-FuseOps-cut.onnx`. */
export function onnxNameOf({ model, stage, until }: Scene, ...more: string[]): string {
  const stem = typeof model === "string" ? "model" : stemOf(baseName(model.name));
  const pass = stage && stage.pass !== "source" ? [stage.pass] : [];
  return `${[stem, ...pass, ...(until.length > 0 ? ["cut"] : []), ...more].join("-")}.onnx`;
}

/** A browser may refuse a second download that has no click of its own. */
export function OnnxFiles({ files }: { files: WrittenFiles }) {
  const entries = Object.entries(files);
  return (
    <>
      <div class="reproducer-files">
        {entries.map(([name, blob]) => (
          <Button
            key={name}
            aria-label={`Download ${name}, ${sizeText(blob.size)}`}
            onClick={() => saveFile(blob, name)}
          >
            <span class="clipped">
              ↓ {name}, {sizeText(blob.size)}
            </span>
          </Button>
        ))}
      </div>
      {entries.length > 1 && (
        <p class="label">The weights are external data. Keep both files in one folder, under these names.</p>
      )}
    </>
  );
}
