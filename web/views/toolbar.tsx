// The bar along the top: what to open, and how the run is going.

import { useRef } from "preact/hooks";
import { exampleScene, examples } from "../logic/examples.js";
import { newScene } from "../logic/scenes.js";
import { activityText, workText } from "../logic/words.js";
import { ShareButton } from "../share/dialog.js";
import { exportedPage } from "../share/host.js";
import { Button } from "../ui/buttons.js";
import type { ViewProps } from "../ui/props.js";
import { WorkspaceBar } from "../workspaces/bar.js";
import type { WorkProps } from "../workspaces/props.js";
import { OpenButton } from "./drop-zone.js";
import { UrlButton } from "./url-button.js";

export function Toolbar({ store }: WorkProps) {
  return (
    <header class="row toolbar">
      <h1>
        <Logo />
        Relayscope
      </h1>
      <WorkspaceBar store={store} />
      {exportedPage === undefined && <ExampleMenu store={store} />}
      <OpenButton store={store} />
      <UrlButton store={store} />
      {exportedPage === undefined && (
        <a class="link" href="tutorials/index.html">
          Tutorials
        </a>
      )}
      <RunStatus store={store} />
      <ShareButton store={store} />
    </header>
  );
}

function Logo() {
  return (
    <svg class="logo" viewBox="0 0 22 22" aria-hidden="true">
      <rect x="1" y="1" width="9" height="9" rx="2" />
      <rect x="12" y="1" width="9" height="9" rx="2" opacity="0.45" />
      <rect x="1" y="12" width="9" height="9" rx="2" opacity="0.7" />
      <circle cx="16.5" cy="16.5" r="4.5" />
    </svg>
  );
}

function ExampleMenu({ store }: WorkProps) {
  const choices = useRef(0);
  const choose = (menu: HTMLSelectElement) =>
    store.attempt(async () => {
      const [turn, opening, step] = [++choices.current, store.openings.value, store.workspace.value.history.present];
      const example = examples.find(({ title }) => title === menu.value);
      menu.value = "";
      const scene = example ? await exampleScene(example, store.files) : newScene();
      // The user may have chosen again, or gone on working, while it was on its way.
      const hasWaited = opening === 0 || step === store.workspace.value.history.present;
      if (turn === choices.current && hasWaited) await store.open(scene);
    });
  return (
    <select class="button example-menu" aria-label="Examples" onChange={(event) => choose(event.currentTarget)}>
      <option value="" hidden>
        Examples
      </option>
      {examples.map(({ title }) => (
        <option key={title}>{title}</option>
      ))}
      <option value="blank">Blank page</option>
    </select>
  );
}

function RunStatus({ store }: ViewProps) {
  const { runs } = store;
  const [busy, progress, run] = [runs.busy.value, runs.progress.value, runs.latest.value];
  const outcome =
    run && !runs.problem.value
      ? `Ran ${workText(run, store.noun.value)} in ${Math.ceil(run.milliseconds)} ms`
      : "Not run";
  return (
    <div class="run-status">
      {busy && (
        <progress aria-label="Progress of the run" {...(progress && { value: progress.done, max: progress.total })} />
      )}
      <output class="clipped" aria-live={busy ? "off" : "polite"}>
        {busy ? activityText(progress) : outcome}
      </output>
      <Button onClick={() => (busy ? runs.cancel() : store.run())}>{busy ? "Cancel" : "Run"}</Button>
    </div>
  );
}
