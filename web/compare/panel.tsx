// The run against a reference: where they first part, the error by depth, and both tensors.
import type { ComparisonRow } from "relayscope";
import { sentence } from "../logic/words.js";
import type { ComparisonResult } from "../protocol.js";
import { ReleaseButtons } from "../source/release.js";
import { Button } from "../ui/buttons.js";
import type { ViewProps } from "../ui/props.js";
import { Invitation, ReferenceBar } from "./controls.js";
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
  const { rows, parameters, summary, warnings } = result;
  const selected = store.selected.value;
  // A further output of a layer has no row of its own.
  const name = (selected?.node && selected.layer) ?? selected?.name ?? "";
  const first = rows.find(({ ok }) => !ok);
  const current =
    [...rows, ...parameters].find((row) => row.name === name) ?? rows.find(({ covers }) => covers.includes(name));
  const show = (row: ComparisonRow) => store.selectElement(row.node, row.worst.at);
  return (
    <>
      <div class="compare-summary">
        <p role="status" data-differs={first !== undefined}>
          {summary}
        </p>
        {first && <Button onClick={() => show(first)}>Go to the first difference</Button>}
      </div>
      <div class="compare-body">
        <div class="compare-rows">
          {warnings.map((warning) => (
            <p class="notice" key={warning}>
              <strong>Warning</strong>
              {sentence(warning)}
            </p>
          ))}
          <ErrorPlot rows={rows} current={current} onPick={show} />
          <Unmatched store={store} result={result} />
          <RowTable
            noun={store.noun.value}
            rows={parameters.length > 0 ? [...parameters, ...rows] : rows}
            current={current}
            onPick={show}
          />
        </div>
        {current ? (
          <Pair store={store} run={run} row={current} />
        ) : (
          <p class="drawer-note">The reference has nothing for {name}. Choose a row.</p>
        )}
      </div>
    </>
  );
}
