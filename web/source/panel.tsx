// The source: the editor, with the choices of module and release above it and the debugging changes below.
import { useLayoutEffect, useRef } from "preact/hooks";
import { nodeNameOf } from "../logic/layers.js";
import { Checkbox } from "../ui/choices.js";
import type { ViewProps } from "../ui/props.js";
import { Changes, ModuleMenu } from "./changes.js";
import { SourceEditor } from "./editor.js";
import { ReleaseMenu } from "./release.js";

interface Props extends ViewProps {
  /** The inspector undoes text with all else, and a figure only in its editor. */
  hasOwnHistory?: boolean;
  /** Closes a model's file, where there is something else to show. */
  onClose?(): void;
}

export function SourcePanel({ store, hasOwnHistory = true, onClose }: Props) {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const editor = new SourceEditor(host.current as HTMLElement, store, hasOwnHistory);
    return () => editor.dispose();
  }, [store]);
  const { model, tvm, until, view } = store.scene.value;
  const selected = store.selected.value;
  return (
    <section class="source" aria-label="Source">
      <div class="source-bar">
        <h2>Source</h2>
        {typeof model !== "string" && (
          <>
            <span class="label">{model.name}, as read-only Relay</span>
            {onClose && (
              <button type="button" class="link source-close" aria-label={`Close ${model.name}`} onClick={onClose}>
                Close
              </button>
            )}
          </>
        )}
        <ModuleMenu store={store} />
        <ReleaseMenu tvm={tvm} choose={(chosen) => store.change({ tvm: chosen })} />
        <Checkbox
          class="source-wrap"
          label="Wrap"
          isOn={view["source.wrap"] === true}
          onChange={(isOn) => store.setView({ "source.wrap": isOn })}
        />
        {selected?.role === "node" && !until.includes(nodeNameOf(selected)) && (
          <button type="button" class="link source-run-to" onClick={() => store.runTo(selected.name)}>
            Run to {selected.name}
          </button>
        )}
      </div>
      <div class="source-editor" ref={host} />
      <Changes store={store} />
    </section>
  );
}
