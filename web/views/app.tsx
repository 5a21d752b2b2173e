// The page: the program on one side, the selected tensor on the other.
import { useLayoutEffect, useState } from "preact/hooks";
import type { State, Store } from "../logic/store.js";
import { Editor } from "./editor.js";
import { Notices } from "./notices.js";
import { TensorPanel } from "./tensor-panel.js";
import { Toolbar } from "./toolbar.js";

export interface ViewProps {
  store: Store;
  state: State;
}

export function App({ store }: { store: Store }) {
  const [state, setState] = useState(store.state);
  useLayoutEffect(() => store.subscribe(() => setState(store.state)), [store]);
  const isDragging = useFileDrop(store);
  return (
    <div class="app" aria-busy={state.busy}>
      <Toolbar store={store} state={state} />
      <main>
        <section class="program" aria-label="Program">
          <Editor store={store} state={state} />
          <Notices store={store} state={state} />
        </section>
        <TensorPanel store={store} state={state} />
      </main>
      {isDragging && <div class="drop-hint">Drop a model, parameters or inputs</div>}
    </div>
  );
}

/** Opens files dropped anywhere on the page, and tells whether some are held over it. */
function useFileDrop(store: Store): boolean {
  const [isDragging, setDragging] = useState(false);
  useLayoutEffect(() => {
    const controller = new AbortController();
    const onFiles = (type: "dragover" | "dragleave" | "drop", handle: (event: DragEvent) => void) => {
      const listener = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        handle(event);
      };
      addEventListener(type, listener, { signal: controller.signal });
    };
    onFiles("dragover", () => setDragging(true));
    onFiles("dragleave", (event) => setDragging(event.relatedTarget !== null));
    onFiles("drop", (event) => {
      setDragging(false);
      void store.open([...(event.dataTransfer?.files ?? [])]);
    });
    return () => controller.abort();
  }, [store]);
  return isDragging;
}
