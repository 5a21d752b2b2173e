// The run against a reference: the verdict, the outputs, the layers by their own error, and both tensors.
import { useState } from "preact/hooks";
import type { ComparisonRow } from "relayscope";
import { sentence } from "../logic/words.js";
import type { ComparisonResult } from "../protocol.js";
import { ReleaseButtons } from "../source/release.js";
import { Button } from "../ui/buttons.js";
import type { ViewProps } from "../ui/props.js";
import { Invitation, ReferenceBar } from "./controls.js";
import { Outputs } from "./outputs.js";
import { Pair } from "./pair.js";
import { ErrorPlot } from "./plot.js";
import { RowTable } from "./rows.js";
import { Unmatched } from "./unmatched.js";

export function ComparePanel({ store }: ViewProps) {
  const { reference } = store.scene.value;
  return (
    <section class="compare" aria-label="Comparison" data-drop="reference" aria-busy={store.comparing.busy}>
      {reference ? (
        <>
          <ReferenceBar store={store} reference={reference} />
          <Outcome store={store} />
        </>
      ) : (
        <Invitation store={store} />
      )}
    </section>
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

function Findings({ store, run, result }: ViewProps & { run: number; result: ComparisonResult }) {
  const { rows, parameters, outputs, summary, warnings } = result;
  const name = store.subject.value;
  const first = rows.find(({ ok }) => !ok) ?? outputs.find(({ ok }) => !ok);
  const isNamed = (row: ComparisonRow) => row.name === name;
  const current = rows.find(isNamed) ?? parameters.find(isNamed) ?? rows.find(({ covers }) => covers.includes(name));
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
        <p role="status" data-differs={first !== undefined}>
          {summary}
        </p>
        {first && <Button onClick={() => show(first)}>Go to the first difference</Button>}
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
          </div>
          <RowTable store={store} result={result} current={current} onPick={show} />
        </div>
        <div class="compare-details">
          <Unmatched store={store} result={result} />
          <ErrorPlot rows={rows} current={current} onPick={show} />
          {paired ? (
            <Pair store={store} run={run} row={paired} />
          ) : (
            <p class="drawer-note">The reference has nothing for {name}. Choose a row.</p>
          )}
        </div>
      </div>
    </>
  );
}
