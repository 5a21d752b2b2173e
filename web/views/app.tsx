// The page: the program and its inputs, its graph, and the selected tensor.

import { useComputed } from "@preact/signals";
import { useState } from "preact/hooks";
import { deskOf } from "../arrivals/desk.js";
import { ArrivalTray } from "../arrivals/tray.js";
import { WithReproducers } from "../diagnosis/reproducer-dialog.js";
import { GraphPanel } from "../graph/panel.js";
import { InputsPanel } from "../inputs/panel.js";
import { OnnxButton } from "../onnx/dialog.js";
import { SharedBanner } from "../share/banner.js";
import { exportedPage } from "../share/host.js";
import { SourcePanel } from "../source/panel.js";
import { TensorPanel } from "../tensor/panel.js";
import { isStaleRun, panelProps, type ViewProps } from "../ui/props.js";
import type { WorkProps } from "../workspaces/props.js";
import { SavingFailures } from "../workspaces/status.js";
import { Drawer } from "./drawer.js";
import { DropZone } from "./drop-zone.js";
import { Notices } from "./notices.js";
import { Splitter } from "./splitter.js";
import { Toolbar } from "./toolbar.js";

export function App({ store }: WorkProps) {
  const [share, setShare] = useState(innerWidth > 1150 ? 42 : 50);
  const isBusy = useComputed(() => store.runs.busy.value || deskOf(store).jobs.isReading.value);
  return (
    <div class="app" aria-busy={isBusy}>
      <Toolbar store={store} />
      <SavingFailures store={store} />
      <ArrivalTray store={store} />
      <SharedBanner store={store} />
      <main class="panes" style={{ "--program-share": `${share}%` }}>
        <div class="pane pane-program">
          <InputsPanel store={store} />
          <SourcePanel
            store={store}
            hasOwnHistory={false}
            onClose={exportedPage === undefined ? () => store.attempt(() => store.close()) : undefined}
          />
          <Notices store={store} />
          <Splitter share={share} onMove={setShare} />
        </div>
        <Results store={store} />
      </main>
      <WithReproducers store={store}>
        <Drawer store={store}>
          <OnnxButton store={store} />
        </Drawer>
      </WithReproducers>
      <DropZone store={store} />
    </div>
  );
}

function Results({ store }: ViewProps) {
  const run = store.runs.latest.value;
  const { busy } = store.runs;
  if (!run)
    return (
      <p class="pane pane-empty">
        {busy.value ? "Running…" : "The graph and the tensors appear here once a model has run."}
      </p>
    );
  const [isStale, shared] = [isStaleRun(store), panelProps(store)];
  return (
    <>
      <div class="pane pane-graph" inert={isStale}>
        <GraphPanel {...shared} />
      </div>
      <div class="pane pane-tensor" inert={isStale}>
        <TensorPanel {...shared} reader={run.reader} onEdit={store.addEdit} onRunTo={store.runTo} />
      </div>
      {isStale && <p class="stale-note">From before the error</p>}
    </>
  );
}
