// The run against a reference: the verdict, the outputs, the layers by their own error, and both tensors.
import { useState } from "preact/hooks";
import type { ComparisonRow } from "relayscope";
import { sentence } from "../logic/words.js";
import type { CheckRequest, CheckResult, ComparisonResult } from "../protocol.js";
import { ReleaseButtons } from "../source/release.js";
import { Button } from "../ui/buttons.js";
import type { ViewProps } from "../ui/props.js";
import { Invitation, ReferenceBar } from "./controls.js";
import { EngineBar, EngineOffer, EngineStatus, HiddenFault, UncheckedLayers } from "./engine.js";
import { Outputs } from "./outputs.js";
import { Pair } from "./pair.js";
import { ErrorPlot } from "./plot.js";
import { ReduceButton } from "./reducing.js";
import { RowTable } from "./rows.js";
import { Unmatched } from "./unmatched.js";

export function ComparePanel({ store }: ViewProps) {
  const { reference } = store.scene.value;
  const request = store.check.request.value;
  return (
    <section class="compare" aria-label="Comparison" data-drop="reference" aria-busy={store.comparing.busy}>
      {reference ? (
        <>
          <ReferenceBar store={store} reference={reference} />
          <Outcome store={store} />
        </>
      ) : request ? (
        <Check store={store} request={request} />
      ) : (
        <div class="compare-choices">
          <Invitation store={store} />
          {store.engine.hasOnnxruntime && <EngineOffer store={store} />}
        </div>
      )}
    </section>
  );
}

function Check({ store, request }: ViewProps & { request: CheckRequest }) {
  const state = store.check.state.value;
  return (
    <>
      <EngineBar store={store} request={request} />
      {state.kind === "done" ? (
        <Findings store={store} run={state.run} result={state.result} />
      ) : (
        <EngineStatus store={store} request={request} state={state} />
      )}
    </>
  );
}

function Outcome({ store }: ViewProps) {
  const compared = store.comparing.latest.value;
  if (compared?.result) return <Findings store={store} run={compared.run} result={compared.result} />;
  if (compared) {
    return (
      <div>
        <p class="notice error" role="alert">
          <strong>Not compared</strong>
          {sentence(compared.problem ?? "")}
          <ReleaseButtons
            message={compared.problem ?? ""}
            choose={(tvm) => store.setReference({ ...compared.reference, tvm })}
          />
        </p>
        <Unmatched store={store} />
      </div>
    );
  }
  const isWorking = store.comparing.busy.value || store.runs.busy.value;
  const idle = store.missingFiles.value.length > 0 ? "It is waiting for files." : "The model has not run.";
  return <p class="drawer-note">{isWorking ? "Comparing…" : idle}</p>;
}

function Findings({ store, run, result }: ViewProps & { run: number; result: ComparisonResult | CheckResult }) {
  const { rows, parameters, outputs, summary, warnings } = result;
  const name = store.subject.value;
  const request = store.check.request.value;
  const check = "engine" in result ? result : undefined;
  const unchecked = check?.unchecked.find((layer) => layer.name === name);
  const first = rows.find(({ ok }) => !ok) ?? outputs.find(({ ok }) => !ok);
  const isNamed = (row: ComparisonRow) => row.name === name;
  // An engine's rows are layers even while nodes are shown.
  const isCovering = (row: ComparisonRow) => row.covers.includes(name) || (check && row.coveredNodes.includes(name));
  const current = rows.find(isNamed) ?? parameters.find(isNamed) ?? rows.find(isCovering);
  // A layer's row is of the worst of its tensors, which need not be the output that was asked for.
  const [picked, setPicked] = useState<ComparisonRow>();
  const paired = outputs.find((row) => row === picked && isNamed(row)) ?? current ?? outputs.find(isNamed);
  const show = (row: ComparisonRow) => {
    setPicked(row);
    store.selectElement(row.node, row.worst.at);
  };
  return (
    <>
      {" "}
      <div class="compare-summary">
        <p role="status" data-differs={first !== undefined} data-partial={check?.status === "partial"}>
          {summary}
        </p>
        {first && <Button onClick={() => show(first)}>Go to the first difference</Button>}
        {first && check && request && <ReduceButton store={store} run={run} request={request} />}
      </div>
      <div class="compare-body">
        <div class="compare-rows">
          <div class="compare-verdict">
            {warnings.map((warning) => (
              <p class="notice" key={warning}>
                <strong>Warning</strong>
                {sentence(warning)}
              </p>
            ))}
            <Outputs result={result} onPick={show} />
            {check && <HiddenFault store={store} result={check} />}
          </div>
          <RowTable store={store} result={result} current={current} onPick={show} />
        </div>
        <div class="compare-details">
          {check ? <UncheckedLayers store={store} result={check} /> : <Unmatched store={store} result={result} />}
          <ErrorPlot rows={rows} current={current} onPick={show} />
          {paired ? (
            <Pair store={store} run={run} row={paired} />
          ) : (
            <p class="drawer-note">
              {unchecked && `${name} was not checked: ${unchecked.reason}. `}
              {!check && `The reference has nothing for ${name}. `}
              Choose a row.
            </p>
          )}
        </div>
      </div>
    </>
  );
}
