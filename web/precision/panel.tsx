// Which layers suffer in a narrower dtype, and the model with some of them left in float32.
import { useMemo } from "preact/hooks";
import type { LayerPrecision } from "relayscope";
import { listSome } from "../../common/basics.js";
import { countOf } from "../logic/numbers.js";
import { sentence } from "../logic/words.js";
import { LinkButton } from "../ui/buttons.js";
import { Failure } from "../ui/dialog.js";
import type { ViewProps } from "../ui/props.js";
import { choosingOf, type Study, type Work } from "./choosing.js";
import { Controls } from "./controls.js";
import { MixedModel } from "./mixed.js";
import { RangePlot } from "./plot.js";
import { Ranking } from "./ranking.js";

export function PrecisionPanel({ store }: ViewProps) {
  const study = choosingOf(store).study.value;
  return (
    <section class="compare precision" aria-label="Precision" data-drop="precision">
      <Controls store={store} />
      {study ? <Findings key={study.id} store={store} study={study} /> : <Invitation store={store} />}
    </section>
  );
}

function Invitation({ store }: ViewProps) {
  const { work, setback, settings } = choosingOf(store);
  const { to, other, samples } = settings.value;
  const generated = (role: string) =>
    store.runs.items.value.flatMap((item) => (item.generated && item.role === role ? item.name : []));
  const { message, isFailure } = setback.value ?? {};
  const needs = () => {
    if (!store.runs.sound.value && !store.runs.busy.value) return "The model must run first.";
    return to === "other" && !other ? "Choose or drop the converted model." : undefined;
  };
  return (
    <div class="compare-invitation precision-invitation">
      {work.value ? (
        <p class="analysis-status">
          <span role="status">Analysing{work.value.progress && `: ${work.value.progress.phase}`}…</span>
          <ProgressBar work={work.value} />
        </p>
      ) : (
        <>
          <h2>Find the layers that must stay in float32</h2>
          <p>Drop real inputs here: tensors, images or a folder of them.</p>
          {isFailure ? <Failure message={message} /> : <p role="status">{needs() ?? message}</p>}
        </>
      )}
      <Generated inputs={samples.length > 0 ? [] : generated("input")} weights={generated("weight")} />
    </div>
  );
}

function ProgressBar({ work: { progress } }: { work: Work }) {
  return (
    <progress aria-label="Progress of the analysis" {...(progress && { value: progress.done, max: progress.total })} />
  );
}

function Generated({ inputs, weights }: Study["generated"]) {
  const textOf = (names: string[], noun: string) =>
    names.length > 0 &&
    `${countOf(names.length, noun)} ${names.length === 1 ? "is" : "are"} generated: ${listSome(names, 3)}.`;
  if (inputs.length + weights.length === 0) return null;
  return (
    <p class="share-caution">
      {textOf(inputs, "input")} {textOf(weights, "weight")} Ranges and errors on random values say little of the real
      ones.
    </p>
  );
}

function Verdict({ store, study }: ViewProps & { study: Study }) {
  const choosing = choosingOf(store);
  const [measured, work, setback] = [choosing.measured.value, choosing.work.value, choosing.setback.value];
  const waiting = work ? "Measuring these switches…" : "These switches have not been measured.";
  return (
    <div class="compare-summary">
      <div class="precision-verdict">
        <p aria-hidden="true">{study.report.summary}</p>
        <div class="row">
          <p role="status" data-differs={measured?.isWithinTolerance === false}>
            {measured?.summary ?? waiting}
          </p>
          {work && <ProgressBar work={work} />}
          {!measured && !work && <LinkButton onClick={() => choosing.measure()}>Measure</LinkButton>}
        </div>
      </div>
      {setback?.isFailure && <Failure message={setback.message} />}
    </div>
  );
}

function Findings({ store, study }: ViewProps & { study: Study }) {
  const { report, generated, warnings } = study;
  const layers = useMemo(() => report.layers.toSorted((a, b) => a.position - b.position), [report]);
  const node = store.selectedNode.value;
  const current = layers.find(({ name }) => name === (node?.layer ?? node?.name));
  const picking = { current, onPick: ({ name }: LayerPrecision) => store.select(name) };
  const edits = store.scene.value.edits.length > 0 ? ["the analysis is of the model without your edits"] : [];
  return (
    <>
      <Verdict store={store} study={study} />
      <div class="compare-body">
        <div class="compare-rows">
          <div class="compare-verdict">
            <Generated {...generated} />
            {[...edits, ...warnings, ...report.warnings].map((warning) => (
              <p class="notice" key={warning}>
                <strong>Warning</strong>
                {sentence(warning)}
              </p>
            ))}
          </div>
          <Ranking {...{ store, report, layers }} {...picking} />
        </div>
        <div class="compare-details">
          <RangePlot report={report} layers={layers} keep={choosingOf(store).keep.value} {...picking} />
          <MixedModel store={store} study={study} />
          <section class="precision-part" aria-label="What is assumed">
            <h3>What is assumed</h3>
            <ul>
              {report.assumptions.map((note) => (
                <li key={note}>{note}</li>
              ))}
            </ul>
          </section>
        </div>
      </div>
    </>
  );
}
