// The inspector's settings outlast a model, and a few of them name its nodes.

import type { Model } from "../../api/model.js";
import { parameterNames } from "../../api/parameter-names.js";
import type { SceneView } from "../../api/scene.js";

const NAMING = ["tensor.node", "inputs.pad"];
/** Each is a list in JSON. A group's id is made of names, pieces of names, and numbers. */
const LISTING_GROUPS = ["graph.open", "graph.closed"];

const piecesOf = (name: string) => name.split(/[^\p{L}\p{N}]+/u).filter((piece) => /\p{L}/u.test(piece));

function namesIn(model: Model): string[] {
  return [
    ...parameterNames(model),
    ...model.nodes.flatMap(({ name, aliases, parent }) => [name, ...aliases, parent ?? ""]),
  ];
}

function idsIn(setting: SceneView[string]): string[] {
  try {
    return JSON.parse(String(setting)).filter((id: unknown) => typeof id === "string");
  } catch {
    return [];
  }
}

export function usedView(view: SceneView, models: Model[]): SceneView {
  if (![...NAMING, ...LISTING_GROUPS].some((key) => key in view)) return view;
  const names = new Set(models.flatMap(namesIn));
  const pieces = new Set([...names].flatMap(piecesOf));
  const isOwnGroup = (id: string) => piecesOf(id).every((piece) => pieces.has(piece));
  const kept = Object.entries(view).filter(([key, value]) => !NAMING.includes(key) || names.has(String(value)));
  return Object.fromEntries(
    kept.map(([key, value]) => [
      key,
      LISTING_GROUPS.includes(key) ? JSON.stringify(idsIn(value).filter(isOwnGroup)) : value,
    ]),
  );
}
