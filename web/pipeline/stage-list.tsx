// The passes in their order. Choosing one runs the model as that pass leaves it.

import type { SceneStage } from "relayscope";
import { sourceStage } from "../logic/scenes.js";
import type { Pipeline, StageRow } from "../protocol.js";
import { LinkButton } from "../ui/buttons.js";
import { Select } from "../ui/choices.js";
import type { ViewProps } from "../ui/props.js";

const levels = ["0", "1", "2", "3"];

export function StageList({ store, pipeline: { stages, current } }: ViewProps & { pipeline: Pipeline }) {
  const stage = store.scene.value.stage ?? sourceStage;
  // The stage on show may not be in the new pipeline, but the last one always is.
  const reorder = (change: Partial<SceneStage>) => {
    const next = { ...stage, ...change };
    const stays = stage.pass === "source" || (change.optLevel === undefined && !next.disable.includes(stage.pass));
    const last = next.disable.includes("FuseOps") ? "source" : "FuseOps";
    store.moveTo({ stage: stays ? next : { ...next, pass: last, occurrence: 1 } });
  };
  const row = ({ pass, occurrence, summary, changed, calls }: StageRow, index: number) => (
    <li key={`${pass} ${occurrence}`} data-changed={changed || index === 0}>
      <button
        type="button"
        title={summary}
        aria-current={index === current}
        onClick={() => store.moveTo({ stage: { ...stage, pass, occurrence } })}
      >
        {pass === "source" ? "Source" : pass}
        <span class="label">{changed || index === 0 ? `${calls} ops` : "no change"}</span>
      </button>
      {index > 0 && (
        <LinkButton
          title={`Leave out ${pass}`}
          aria-label={`Leave out ${pass}`}
          onClick={() => reorder({ disable: [...stage.disable, pass] })}
        >
          ×
        </LinkButton>
      )}
    </li>
  );
  return (
    <nav class="stages" aria-label="Stages">
      <label class="field">
        Level
        <Select
          class="button"
          label="Level"
          options={levels.map((level) => [level, level])}
          value={String(stage.optLevel)}
          onChange={(level) => reorder({ optLevel: Number(level) })}
        />
      </label>
      <ol>{stages.map(row)}</ol>
      {stage.disable.map((pass) => (
        <LinkButton key={pass} onClick={() => reorder({ disable: stage.disable.filter((other) => other !== pass) })}>
          Put back {pass}
        </LinkButton>
      ))}
    </nav>
  );
}
