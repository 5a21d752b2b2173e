// Below the toolbar: a shared run's note and whether it reproduced, the files it waits for, or why a link did not open.
import { useState } from "preact/hooks";
import type { FingerprintCheck } from "relayscope";
import { countOf, countText } from "../logic/numbers.js";
import { sentence } from "../logic/words.js";
import { Button, LinkButton } from "../ui/buttons.js";
import { useOutcome } from "../ui/outcome.js";
import type { ViewProps } from "../ui/props.js";
import type { WorkProps } from "../workspaces/props.js";
import { exportedPage } from "./host.js";
import { MissingFiles } from "./missing-files.js";
import { dismissFailure, linkFailure } from "./opening.js";

export function SharedBanner({ store }: WorkProps) {
  const [failure, shared, missing] = [linkFailure.value, store.shared.value, store.missingFiles.value];
  if (failure === undefined && !shared && missing.length === 0) return null;
  return (
    <section class="shared" aria-label="Shared run">
      {failure !== undefined && (
        <div class="row shared-row">
          <p role="alert" data-status="unreadable">
            <strong>Not opened.</strong> {sentence(failure)} What is shown below is not from it.
          </p>
          <Button onClick={dismissFailure}>Dismiss</Button>
        </div>
      )}
      {shared && <SharedRun key={store.openings.value} store={store} />}
      <MissingFiles store={store} />
    </section>
  );
}

function SharedRun({ store }: WorkProps) {
  const { fingerprint } = store.scene.value;
  // The reader may write a note of their own.
  const [{ note }] = useState(store.scene.value);
  const { name, history } = store.workspace.value;
  const place = exportedPage === undefined ? ` Your changes are in the workspace “${name.value}”.` : "";
  return (
    <>
      <div class="row shared-row">
        <div role="status">
          {fingerprint ? (
            <Verdict store={store} />
          ) : history.previous ? (
            <p data-status="changed">Changed since it was shared.{place}</p>
          ) : (
            <p data-status="unchecked">This run was shared without results to check.</p>
          )}
        </div>
        {exportedPage === undefined && (
          <span class="shared-actions">
            <LinkButton onClick={() => store.keep()}>Keep as my work</LinkButton>
            <LinkButton onClick={() => store.openOwnWork()}>Back to my work</LinkButton>
          </span>
        )}
      </div>
      {note && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and the keyboard must be able to scroll it.
        <figure class="shared-note" aria-label="The sender's note" tabIndex={0}>
          <figcaption>Note from the sender</figcaption>
          {note}
        </figure>
      )}
    </>
  );
}

function Verdict({ store }: ViewProps) {
  const { fingerprint } = store.scene.value;
  const [latest, problem] = [store.runs.latest.value, store.runs.problem.value];
  const run = latest && !latest.failed && latest.scene.fingerprint === fingerprint ? latest : undefined;
  const { value: check, error } = useOutcome(
    () => run && fingerprint && store.engine.call("checkFingerprint", { run: run.id, fingerprint }),
    [run],
  );
  if (store.missingFiles.value.length > 0) return <p data-status="waiting">This shared run is waiting for files.</p>;
  if (problem || error !== undefined) {
    return (
      <p data-status="failed">
        <strong>Not checked.</strong> It ran for its sender, but here: {problem?.message ?? error}
      </p>
    );
  }
  return check ? <Checked store={store} check={check} /> : <p data-status="checking">Running the shared run again…</p>;
}

function Checked({
  store,
  check: { first, reproduced, checked, agreed, total },
}: ViewProps & { check: FingerprintCheck }) {
  if (reproduced) {
    const among = checked < total ? `, sampled from ${countText(total)}` : "";
    return (
      <p data-status="reproduced">
        <strong>Reproduced.</strong> The results here match the sender's for {countOf(checked, "node")}
        {among}.
      </p>
    );
  }
  if (!first) return <p data-status="unchecked">This shared run has no results to check.</p>;
  return (
    <p data-status="differs">
      <strong>Results differ,</strong> first at{" "}
      <LinkButton onClick={() => store.select(first.name)}>{store.labelOf(first.name)}</LinkButton>: {first.message}. In
      agreement: {agreed} of {countOf(checked, "node")}.
    </p>
  );
}
