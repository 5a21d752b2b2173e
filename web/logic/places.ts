// Stops and edits name nodes, and a name means another node in each module and stage. So they wait where they were made.
import type { Scene, SceneStage, WaitingChanges } from "relayscope";

export type Place = Pick<Scene, "module" | "stage">;
type Changes = Pick<Scene, "until" | "edits">;

export const isSource = (stage: SceneStage | undefined): boolean => stage === undefined || stage.pass === "source";

/** The source is the same program at every level. */
function keyOf({ module = 0, stage }: Place): string {
  if (!stage || isSource(stage)) return String(module);
  return JSON.stringify([module, stage.optLevel, stage.disable.toSorted(), stage.pass, stage.occurrence]);
}

function changesAt(scene: Scene, place: Place): Changes {
  const found = [scene, ...(scene.waiting ?? [])].find((other) => keyOf(other) === keyOf(place));
  return { until: found?.until ?? [], edits: found?.edits ?? [] };
}

/** The list with these changes at their place. */
function withWaiting(waiting: WaitingChanges[] = [], { module, stage }: Place, { until, edits }: Changes) {
  const others = waiting.filter((other) => keyOf(other) !== keyOf({ module, stage }));
  const all = until.length + edits.length > 0 ? [...others, { module, stage, until, edits }] : others;
  return all.length > 0 ? all : undefined;
}

/** The change that leaves the scene's stops and edits waiting, and puts those of the new place in force. */
export function movedTo(scene: Scene, move: Place): Place & Changes & Pick<Scene, "waiting"> {
  const place = { module: scene.module, stage: scene.stage, ...move };
  const waiting = withWaiting(withWaiting(scene.waiting, scene, scene), place, { until: [], edits: [] });
  return { ...move, ...changesAt(scene, place), waiting };
}

/** The change that alters the stops or edits of a place, whether or not the scene is there. */
export function changeAt(
  scene: Scene,
  place: Place = scene,
  change: (changes: Changes) => Partial<Changes>,
): Partial<Scene> {
  const before = changesAt(scene, place);
  if (keyOf(place) === keyOf(scene)) return change(before);
  return { waiting: withWaiting(scene.waiting, place, { ...before, ...change(before) }) };
}
