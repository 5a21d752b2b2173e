// What is run in place of the text as a whole: one of its modules, a stage, a part, or an edited run.
import type { SceneEdit } from "relayscope";
import type { ViewProps } from "../ui/props.js";

export function ModuleMenu({ store }: ViewProps) {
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

export function Changes({ store }: ViewProps) {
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
