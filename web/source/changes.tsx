// What is run in place of the text as a whole: one of its modules, a stage, a part, or an edited run.
import type { SceneEdit, WaitingChanges } from "relayscope";
import { changeAt, isSource, type Place } from "../logic/places.js";
import { LinkButton } from "../ui/buttons.js";
import { Select } from "../ui/choices.js";
import type { ViewProps } from "../ui/props.js";

export function ModuleMenu({ store }: ViewProps) {
  const modules = store.runs.modules.value;
  const { module } = store.scene.value;
  if (modules.length < 2 && !module) return null;
  const options = modules.map(
    ({ title, firstLine, lastLine }, i) =>
      [String(i), `${title || `Module ${i + 1}`} (lines ${firstLine}–${lastLine})`] as const,
  );
  const choose = (value: string) => store.moveTo({ module: Number(value) });
  return <Select class="button" label="Module" options={options} value={String(module ?? 0)} onChange={choose} />;
}

function describe(edit: SceneEdit, name: string): string {
  return edit.kind === "replace" ? `${name} replaced` : `${name} zeroed at ${edit.index} on axis ${edit.axis}`;
}

/** Names the module only if it is not the one on show. */
function describePlace({ module = 0, stage }: Place, shown: Place): string {
  const inModule = module === (shown.module ?? 0) ? "" : ` of module ${module + 1}`;
  if (!stage || isSource(stage)) return `the source${inModule}`;
  const occurrence = stage.occurrence > 1 ? ` (${stage.occurrence})` : "";
  const without = stage.disable.length > 0 ? ` without ${stage.disable.join(", ")}` : "";
  return `${stage.pass}${occurrence}${inModule} at level ${stage.optLevel}${without}`;
}

/** Each stop and edit, and what is left without it. */
function listChanges({ until, edits }: WaitingChanges, labelOf = (name: string) => name) {
  return [
    ...until.map((name) => ({
      text: `Stopped at ${labelOf(name)}`,
      rest: { until: until.filter((other) => other !== name) },
    })),
    ...edits.map((edit) => ({
      text: describe(edit, labelOf(edit.node)),
      rest: { edits: edits.filter((other) => other !== edit) },
    })),
  ];
}

function Action({ verb, subject, onClick }: { verb: string; subject: string; onClick(): void }) {
  return (
    <LinkButton aria-label={`${verb}: ${subject}`} onClick={onClick}>
      {verb}
    </LinkButton>
  );
}

export function Changes({ store }: ViewProps) {
  const scene = store.scene.value;
  const { stage, waiting = [] } = scene;
  const staged = isSource(stage) ? undefined : `Run as it is after ${stage?.pass}`;
  const inForce = listChanges(scene, store.labelOf);
  if (!staged && inForce.length + waiting.length === 0) return null;
  const waitingAt = (place: WaitingChanges) =>
    listChanges(place).map(({ text, rest }) => {
      const subject = `${text}, waiting at ${describePlace(place, scene)}`;
      return (
        <li key={subject} class="waiting">
          {subject}
          <Action
            verb="Go back"
            subject={subject}
            onClick={() => store.moveTo({ module: place.module, stage: place.stage })}
          />
          <Action verb="Undo" subject={subject} onClick={() => store.change(changeAt(scene, place, () => rest))} />
        </li>
      );
    });
  return (
    <ul class="source-changes" aria-label="Changes to the run">
      {staged && (
        <li>
          {staged}
          <Action verb="Undo" subject={staged} onClick={() => store.moveTo({ stage: undefined })} />
        </li>
      )}
      {inForce.map(({ text, rest }) => (
        <li key={text}>
          {text}
          <Action verb="Undo" subject={text} onClick={() => store.change(rest)} />
        </li>
      ))}
      {waiting.flatMap(waitingAt)}
    </ul>
  );
}
