// The model as it is shown, written as ONNX.
import { useState } from "preact/hooks";
import { listSome } from "../../common/basics.js";
import { countOf } from "../logic/numbers.js";
import { isSource } from "../logic/places.js";
import type { Run } from "../logic/runs.js";
import { LinkButton } from "../ui/buttons.js";
import { Checkbox } from "../ui/choices.js";
import { CloseButton, Failure, useModal } from "../ui/dialog.js";
import { useLatest, useOutcome } from "../ui/outcome.js";
import type { ViewProps } from "../ui/props.js";
import { OnnxFiles, onnxNameOf } from "./files.js";

export function OnnxButton({ store }: ViewProps) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <LinkButton onClick={() => setOpen(true)}>Save as ONNX…</LinkButton>
      {isOpen && <OnnxDialog store={store} onClose={() => setOpen(false)} />}
    </>
  );
}

function OnnxDialog({ store, onClose }: ViewProps & { onClose(): void }) {
  const { dialog, close } = useModal();
  const run = store.runs.sound.value;
  const idle = store.runs.busy.value
    ? "Waiting for the run to end…"
    : "A model can be saved once it runs. To save the part before a fault, press Run to here on a node.";
  return (
    <dialog ref={dialog} class="dialog share" aria-label="Save as ONNX" onClose={onClose}>
      <h2>Save as ONNX</h2>
      {run ? <Written key={run.id} store={store} run={run} /> : <p>{idle}</p>}
      <CloseButton onClick={close} />
    </dialog>
  );
}

function Written({ store, run: { id, scene } }: ViewProps & { run: Run }) {
  const [withGenerated, setWithGenerated] = useState(true);
  const outcome = useOutcome(
    () => store.engine.call("onnx", { run: id, name: onnxNameOf(scene), withGenerated }),
    [withGenerated],
  );
  const generated = useLatest(outcome).value?.generated ?? [];
  const { value: written, error } = outcome;
  return (
    <>
      {!isSource(scene.stage) && <p>This is the model as {scene.stage?.pass} leaves it.</p>}
      {scene.until.length > 0 && <p>It ends at {listSome(scene.until.map(store.labelOf))}.</p>}
      {scene.edits.length > 0 && <p class="share-caution">Your edits belong to the run, and are not in the file.</p>}
      {generated.length > 0 && (
        <>
          <p class="share-caution">
            {countOf(generated.length, "weight")} had no value: {listSome(generated)}.{" "}
            {withGenerated
              ? "The file holds the values that were generated from the seed, which are not trained."
              : "The file takes them as inputs."}
          </p>
          <Checkbox label="Include the generated weights" isOn={withGenerated} onChange={setWithGenerated} />
        </>
      )}
      <Failure message={error} />
      {written && (
        <>
          {written.folded.length > 0 && (
            <p class="share-caution">
              The passes took {listSome(written.folded)} for a weight, so the file holds it as a constant. To keep an
              input, give it as a .npy file.
            </p>
          )}
          <dl class="onnx-ports">
            <dt>Inputs</dt>
            <dd>{listSome(written.inputs) || "none"}</dd>
            <dt>Outputs</dt>
            <dd>{listSome(written.outputs)}</dd>
          </dl>
          <OnnxFiles files={written.files} />
        </>
      )}
      {!written && error === undefined && <p role="status">Writing the model…</p>}
    </>
  );
}
