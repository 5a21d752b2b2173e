// Choosing the reference, and how closely it must agree.
import type { SceneReference } from "relayscope";
import { deskOf } from "../arrivals/desk.js";
import { arrivalOf } from "../logic/files.js";
import { countOf } from "../logic/numbers.js";
import { ReleaseMenu } from "../source/release.js";
import { Button } from "../ui/buttons.js";
import { Menu } from "../ui/choices.js";
import { FileButton } from "../ui/file-button.js";
import type { ViewProps } from "../ui/props.js";
import { isDump } from "./arrivals.js";
import { IsolateBox, ToleranceFields } from "./tolerances.js";

const LAYOUTS = ["NCHW", "NHWC", "NCHW4c", "NCHW8c", "NCHW16c", "NWC", "NDHWC"];

function Pickers({ store }: ViewProps) {
  const pick = (files: File[]) => deskOf(store).receive(files.map(arrivalOf), "reference");
  return (
    <>
      <FileButton multiple onPick={pick}>
        Choose files…
      </FileButton>
      <FileButton folder onPick={pick}>
        Choose a folder…
      </FileButton>
    </>
  );
}

export function Invitation({ store }: ViewProps) {
  const compareWithSource = () => {
    store.setReference({ files: [], rename: {} });
    store.setView({ "graph.colour": "error" });
  };
  return (
    <div class="compare-invitation">
      <h2>Drop what this run should agree with</h2>
      <p>
        A file of tensors (.npz, .params, .safetensors), a folder of .npy or .bin files, a dump from TVM's debug
        executor, or a second model with its weights.
      </p>
      <div class="compare-bar">
        <Pickers store={store} />
        <Button title="Without edits or passes" onClick={compareWithSource}>
          Use the plain kernels
        </Button>
      </div>
    </div>
  );
}

function titleOf({ model, files }: SceneReference, hasDump: boolean): string {
  if (model !== undefined) return typeof model === "string" ? "a second model" : model.name;
  if (files.length === 0) return "the model as written, on the plain kernels";
  return hasDump ? "a debug executor's dump" : files.length === 1 ? files[0].name : countOf(files.length, "file");
}

export function ReferenceBar({ store, reference }: ViewProps & { reference: SceneReference }) {
  const { model, files, layout = "" } = reference;
  const change = (changes: Partial<SceneReference>) => store.setReference({ ...reference, ...changes });
  const hasDump = isDump(files);
  return (
    <div class="compare-bar">
      <h2 title={files.map(({ name }) => name).join("\n")}>Against {titleOf(reference, hasDump)}</h2>
      <ReleaseMenu tvm={reference.tvm} choose={(tvm) => change({ tvm })} />
      <ToleranceFields values={reference} onChange={change} />
      {model === undefined && files.length > 0 && !hasDump && (
        <Menu
          label="Their layout"
          options={[...new Set(["", ...LAYOUTS, layout])].map((name) => [name, name || "By shape"])}
          value={layout}
          onChange={(name) => change({ layout: name || undefined })}
        />
      )}
      <IsolateBox values={reference} onChange={change} />
      <Button onClick={() => store.setReference(undefined)}>Remove</Button>
    </div>
  );
}
