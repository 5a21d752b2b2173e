// The inspector's panels, as the views of a figure.
import type { ComponentChildren } from "preact";
import { GraphPanel } from "../graph/panel.js";
import { DigitBoard, findPad } from "../inputs/digit-board.js";
import { InputsPanel } from "../inputs/panel.js";
import type { Run } from "../logic/runs.js";
import type { Store } from "../logic/store.js";
import { LoweredListings } from "../pipeline/lowered.js";
import { PipelinePanel } from "../pipeline/panel.js";
import { SourcePanel } from "../source/panel.js";
import { TensorPanel } from "../tensor/panel.js";
import { isStaleRun, panelProps } from "../ui/props.js";
import { drawerTabs } from "../views/drawer.js";
import type { Figure } from "./figure.js";

/** The views that have nothing to show until there is a run. */
const results: Record<string, (store: Store, run: Run) => ComponentChildren> = {
  graph: (store) => <GraphPanel {...panelProps(store)} />,
  tensor: (store, run) => (
    <TensorPanel {...panelProps(store)} reader={run.reader} onEdit={store.addEdit} onRunTo={store.runTo} />
  ),
  ...Object.fromEntries(drawerTabs.map(({ key, Panel }) => [key, (store: Store) => <Panel store={store} />])),
  // Three listings side by side need more room than a figure has.
  passes: (store) => <PipelinePanel store={store} showsKernel={false} />,
  kernel: (store) => (
    <div class="pipeline-listings figure-kernel">
      <LoweredListings store={store} />
    </div>
  ),
};

/** The wheel is for scrolling the host's page, until the reader has clicked in the graph. */
function leaveWheelToPage(event: WheelEvent): void {
  const isWanted = event.ctrlKey || event.metaKey || (event.currentTarget as Element).matches(":focus-within");
  if (!isWanted) event.stopPropagation();
}

function Result({ figure, view }: { figure: Figure; view: string }) {
  const { store } = figure;
  const run = store.runs.latest.value;
  const isWide = drawerTabs.some(({ key }) => key === view);
  return (
    <div
      class={`pane ${isWide ? "pane-wide" : `pane-${view}`}`}
      part={view}
      inert={isStaleRun(store) && !isWide}
      onWheelCapture={view === "graph" ? leaveWheelToPage : undefined}
    >
      {run ? results[view](store, run) : <p class="figure-note">{figure.busy.value ? "Running…" : "Not run"}</p>}
    </div>
  );
}

function Given({ store, views }: { store: Store; views: string[] }) {
  if (views.includes("inputs")) return <InputsPanel store={store} />;
  const pad = views.includes("digit") && findPad(store);
  return pad ? <DigitBoard key={store.openings.value} store={store} {...pad} /> : null;
}

/** Each pane takes its room before the figure starts, so that the page does not jump. */
export function Panes({ figure, views }: { figure: Figure; views: string[] }) {
  const { store, started, original } = figure;
  const hasScene = started.value && original.value !== undefined;
  const pane = (view: string) =>
    view === "source" ? (
      <div key={view} class="pane pane-source" part={view}>
        {hasScene ? <SourcePanel store={store} /> : <pre class="figure-text">{figure.givenText.value}</pre>}
      </div>
    ) : (
      view in results && <Result key={view} figure={figure} view={view} />
    );
  return (
    <>
      <div class="figure-given">{hasScene && <Given store={store} views={views} />}</div>
      <div class="figure-panes">{views.map(pane)}</div>
    </>
  );
}
