// Shrinks the model while onnxruntime still differs, and offers what is left as a folder of ONNX's tests.
import { useState } from "preact/hooks";
import { listSome } from "../../common/basics.js";
import { useJob } from "../diagnosis/job.js";
import { countOf } from "../logic/numbers.js";
import { OnnxFiles } from "../onnx/files.js";
import type { CheckRequest } from "../protocol.js";
import { Button } from "../ui/buttons.js";
import { CloseButton, Failure, useModal } from "../ui/dialog.js";
import type { ViewProps } from "../ui/props.js";

interface Props extends ViewProps {
  run: number;
  request: CheckRequest;
}

export function ReduceButton(props: Props) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button title="The fewest layers on which onnxruntime still differs" onClick={() => setOpen(true)}>
        Reduce…
      </Button>
      {isOpen && <ReductionDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function ReductionDialog({ store, run, request, onClose }: Props & { onClose(): void }) {
  const { dialog, close } = useModal();
  const { outcome, progress } = useJob(
    (controls) => store.engine.analyse("reduceOnEngine", { run, request }, controls),
    [run, request],
  );
  const { value: reduced, error } = outcome;
  return (
    <dialog ref={dialog} class="dialog share" aria-label="Reduced model" onClose={onClose}>
      <h2>The fewest layers on which onnxruntime differs</h2>
      <Failure message={error} />
      {!reduced && error === undefined && (
        <p class="analysis-status">
          <span role="status">
            {progress
              ? `Down to ${countOf(progress.total, "layer")} after ${countOf(progress.done, "check")}…`
              : "Running the whole model…"}
          </span>
          <progress aria-label="Progress of the reduction" />
          <Button onClick={close}>Cancel</Button>
        </p>
      )}
      {reduced && (
        <>
          <p role="status">
            Reduced from {countOf(reduced.before, "layer")} to {listSome(reduced.layers)}. {reduced.failure}
          </p>
          <p>The folder has the model, the tensors that reached it, the results to expect, and a Python script.</p>
          <OnnxFiles files={{ "reproducer.zip": reduced.zip }} />
        </>
      )}
      <CloseButton onClick={close} />
    </dialog>
  );
}
