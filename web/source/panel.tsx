// The source: the editor, with the choices of module and release above it and the debugging changes below.
import { useLayoutEffect, useRef } from "preact/hooks";
import type { SceneEdit } from "relayscope";
import { newScene } from "../logic/scenes.js";
import type { ViewProps } from "../ui/props.js";
import { SourceEditor } from "./editor.js";
import { ReleaseMenu } from "./release.js";

export function SourcePanel({ store }: ViewProps) {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const editor = new SourceEditor(host.current as HTMLElement, store);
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
            <button
              type="button"
              class="link source-close"
              aria-label={`Close ${model.name}`}
              onClick={() =>
                store.shared.value ? store.openOwnWork() : store.open(store.ownWork.previous.value ?? newScene())
              }
            >
              Close
            </button>
          </>
        )}
        <ModuleMenu store={store} />
        <ReleaseMenu tvm={tvm} choose={(chosen) => store.change({ tvm: chosen })} />
        <label class="source-wrap">
          <input
            type="checkbox"
            checked={view["source.wrap"] === true}
            onChange={(event) => store.setView({ "source.wrap": event.currentTarget.checked })}
          />
          Wrap
        </label>
        {selected?.role === "node" && !until.includes(selected.name) && (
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

function ModuleMenu({ store }: ViewProps) {
  const modules = store.runs.modules.value;
  const { module } = store.scene.value;
  if (modules.length < 2 && !module) return null;
  const choose = (value: string) => store.change({ module: Number(value), until: [], edits: [] });
  return (
    <select
      class="button"
      aria-label="Module"
      value={module ?? 0}
      onChange={(event) => choose(event.currentTarget.value)}
    >
      {modules.map(({ title, firstLine, lastLine }, i) => (
        <option key={i} value={i}>
          {title || `Module ${i + 1}`} (lines {firstLine}–{lastLine})
        </option>
      ))}
    </select>
  );
}

function describe(edit: SceneEdit): string {
  return edit.kind === "replace"
    ? `${edit.node} replaced`
    : `${edit.node} zeroed at ${edit.index} on axis ${edit.axis}`;
}

function Changes({ store }: ViewProps) {
  const { stage, until, edits } = store.scene.value;
  const asWritten = { stage: undefined, until: [], edits: [] };
  const changes = [
    ...(stage && stage.pass !== "source" ? [{ text: `Run as it is after ${stage.pass}`, undone: asWritten }] : []),
    ...until.map((name) => ({
      text: `Stopped at ${name}`,
      undone: { until: until.filter((other) => other !== name) },
    })),
    ...edits.map((edit) => ({ text: describe(edit), undone: { edits: edits.filter((other) => other !== edit) } })),
  ];
  if (changes.length === 0) return null;
  return (
    <ul class="source-changes" aria-label="Changes to the run">
      {changes.map(({ text, undone }) => (
        <li key={text}>
          {text}
          <button type="button" class="link" aria-label={`Undo: ${text}`} onClick={() => store.change(undone)}>
            Undo
          </button>
        </li>
      ))}
    </ul>
  );
}
