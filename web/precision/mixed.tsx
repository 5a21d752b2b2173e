// The model with the switched layers in float32: its error before and after, the list of those layers, and its file.
import type { PrecisionOutcome } from "relayscope";
import { countOf, countText, percentText } from "../logic/numbers.js";
import { OnnxFiles, onnxNameOf } from "../onnx/files.js";
import type { Measured, WrittenFiles } from "../protocol.js";
import { Button, LinkButton } from "../ui/buttons.js";
import { CopyField } from "../ui/copy-field.js";
import { Failure } from "../ui/dialog.js";
import { useTask } from "../ui/outcome.js";
import type { ViewProps } from "../ui/props.js";
import { saveFile } from "../ui/save-file.js";
import { choosingOf, type Study } from "./choosing.js";
import { errorText } from "./ranking.js";

type Props = ViewProps & { study: Study };

export function MixedModel({ store, study }: Props) {
  const choosing = choosingOf(store);
  const [measured, keep] = [choosing.measured.value, choosing.keep.value];
  const { keep: found, sufficient } = study.report;
  const areKept = (names: string[]) => keep.size === names.length && names.every((name) => keep.has(name));
  return (
    <section class="precision-part" aria-label="The mixed model">
      <Outcomes study={study} after={measured} kept={keep.size} />
      <Download key={measured} store={store} study={study} measured={measured} />
      {sufficient?.isWithinTolerance && !areKept(sufficient.keep) && (
        <LinkButton onClick={() => choosing.measure(sufficient.keep)}>
          Meet the tolerance, with {countOf(sufficient.keep.length, "layer")} kept
        </LinkButton>
      )}
      {!areKept(found) && (
        <LinkButton onClick={() => choosing.measure(found)}>Return to the layers that were found</LinkButton>
      )}
      <h3>For onnxruntime's node_block_list or nodes_to_exclude</h3>
      <CopyField
        label="Layers to leave in float32, for onnxruntime"
        action="Copy list"
        text={measured?.list}
        placeholder="not measured yet"
      />
    </section>
  );
}

function Outcomes({ study: { report }, after, kept }: { study: Study; after: Measured | undefined; kept: number }) {
  const { before } = report.outcomes;
  const row = (title: string, outcome: PrecisionOutcome | undefined) => (
    <tr>
      <th scope="row">{title}</th>
      {outcome ? (
        <>
          <td data-differs={!outcome.isWithinTolerance} title={`${outcome.worst.output} on ${outcome.worst.input}`}>
            {errorText(outcome.error)}
          </td>
          <td>{`${countText(outcome.failing)} of ${countText(report.inputs)}`}</td>
          {outcome.topClass && (
            <td>{`${countText(outcome.topClass.changed)} of ${countText(outcome.topClass.total)}`}</td>
          )}
          <td>{percentText(outcome.share)}</td>
        </>
      ) : (
        <td class="label" colSpan={before.topClass ? 4 : 3}>
          not measured yet
        </td>
      )}
    </tr>
  );
  return (
    <table class="precision-outcomes" aria-label="The error before and after">
      <thead>
        <tr>
          <td />
          <th scope="col">Error</th>
          <th scope="col">Inputs over {errorText(report.tolerance)}</th>
          {before.topClass && <th scope="col">Top class changed</th>}
          <th scope="col">Work in float32</th>
        </tr>
      </thead>
      <tbody>
        {row("Before", before)}
        {row(`After, with ${countOf(kept, "layer")} kept`, after)}
      </tbody>
    </table>
  );
}

function Download({ store, study, measured }: Props & { measured: Measured | undefined }) {
  const { value: files, error, isWorking, start } = useTask<WrittenFiles>();
  const save = async ({ keep }: Measured) => {
    const name = onnxNameOf(store.scene.value, study.report.target, ...(keep.length > 0 ? ["mixed"] : []));
    const written = await store.engine.call("mixedModel", { study: study.id, keep, name });
    if (Object.keys(written).length === 1) saveFile(written[name], name);
    return written;
  };
  return (
    <>
      <div class="row precision-download">
        <Button disabled={!measured} onClick={() => isWorking || (measured && start(save(measured)))}>
          {isWorking ? "Writing…" : "Download the model"}
        </Button>
        {measured && !measured.isWithinTolerance && <span data-differs>It does not meet the tolerance.</span>}
      </div>
      {files && Object.keys(files).length > 1 && <OnnxFiles files={files} />}
      <Failure message={error} />
    </>
  );
}
