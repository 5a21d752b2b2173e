// The model after each pass, as Relay, TE and TIR.
import { useMemo } from "preact/hooks";
import { briefNumber } from "../logic/numbers.js";
import { sentence } from "../logic/words.js";
import type { ListingLine, Pipeline } from "../protocol.js";
import { relay } from "../source/language.js";
import { Checkbox } from "../ui/choices.js";
import { useLatest, useOutcome } from "../ui/outcome.js";
import type { ViewProps } from "../ui/props.js";
import { Listing } from "./listing.js";
import { LoweredListings } from "./lowered.js";
import { StageList } from "./stage-list.js";

export function PipelinePanel({ store, showsKernel = true }: ViewProps & { showsKernel?: boolean }) {
  const { latest, busy } = store.runs;
  const run = latest.value?.failed ? undefined : latest.value;
  const { value: pipeline, error } = useLatest(
    useOutcome(() => run && store.engine.call("pipeline", { run: run.id }), [run]),
  );
  if (!run && !busy.value) return <p class="drawer-note">The passes appear here once the model runs.</p>;
  if (!pipeline) return <p class="drawer-note">{error === undefined ? "Running the passes…" : sentence(error)}</p>;
  return (
    <div class="pipeline-frame">
      <div class="pipeline">
        <StageList store={store} pipeline={pipeline} />
        <div class="pipeline-stage">
          <StageSummary store={store} pipeline={pipeline} />
          <div class="pipeline-listings">
            <RelayListing store={store} lines={pipeline.relay} />
            {showsKernel && <LoweredListings store={store} />}
          </div>
        </div>
      </div>
    </div>
  );
}

function RelayListing({ store, lines }: ViewProps & { lines: ListingLine[] }) {
  const showsDiff = store.view.value["pipeline.diff"] !== false;
  const shown = useMemo(
    () => (showsDiff ? lines : lines.flatMap(({ mark, ...line }) => (mark === "removed" ? [] : line))),
    [lines, showsDiff],
  );
  return (
    <section aria-label="Relay">
      <h3>Relay</h3>
      <Checkbox
        class="label"
        label="Changes"
        isOn={showsDiff}
        onChange={(isOn) => store.setView({ "pipeline.diff": isOn })}
      />
      <Listing
        label="Relay at this stage"
        lines={shown}
        language={relay}
        selection={store.selectedNode.value?.name}
        onSelect={store.selectNode}
      />
    </section>
  );
}

function StageSummary({ store, pipeline: { stages, current, drift } }: ViewProps & { pipeline: Pipeline }) {
  const run = store.runs.latest.value;
  const name = store.scene.value.selection ?? store.selectedNode.value?.name;
  const lineage = useOutcome(
    () => (run && name !== undefined ? store.engine.call("lineage", { run: run.id, name }) : undefined),
    [run, name],
  );
  const { pass, summary, changed } = stages[current];
  return (
    <div class="pipeline-summary">
      <p>
        {current > 0 && <strong>{pass}. </strong>}
        {summary}{" "}
        {current === 0 ? "Choose a pass to run the model as that leaves it." : !changed && "It changes nothing here."}
      </p>
      {current > 0 && (
        <p class="row pipeline-lineage">
          <label class="field">
            What became of
            <input
              value={name}
              spellcheck={false}
              onChange={(event) => store.select(event.currentTarget.value.trim())}
            />
          </label>
          <output>{sentence(lineage.value ?? lineage.error ?? "…")}</output>
          {drift !== undefined && (
            <span class="label">
              {drift === 0
                ? "The outputs equal the source's."
                : `The outputs differ from the source's by at most ${briefNumber(drift)}.`}
            </span>
          )}
        </p>
      )}
    </div>
  );
}
