// What the versions of a stored scene differ in. Links, exported pages and saved work all go by this.

import { isTokenIds } from "../api/binding/token-names.js";
import { GRAPH_FILE } from "../api/files/endings.js";
import type { Scene, SceneReference } from "../api/scene.js";
import { filesOf } from "./listing.js";

export const SCENE_VERSION = 2;

/** It errs towards yes: a file is not at hand, and damage to a text may have put anything but letters into a word. */
function mayHaveTwoReadings(model: Scene["model"] | undefined): boolean {
  if (typeof model === "object") return !/\.onnx$/i.test(model.name);
  return /matmul|dtranspose|resize/.test(model?.replace(/[^a-z]+/g, "") ?? "");
}

export const hasTokenIds = ({ inputs = {} }: Scene) => Object.keys(inputs).some(isTokenIds);

/** A reader of version 1 would compare without these files. */
function hasTextOrProtobuf({ model, files }: SceneReference): boolean {
  return !model && files.some(({ name }) => /\.(csv|tsv|txt|json|pb)$/i.test(name) && !GRAPH_FILE.test(name));
}

/** The oldest version that means the same by this scene, so that a link opens in as many copies as it can. */
export function versionOf(scene: Scene): number {
  const readsOtherwise = [scene, scene.reference].some((side) => side?.tvm || mayHaveTwoReadings(side?.model));
  const bindsOtherwise = filesOf(scene).some(({ convert }) => convert) || (hasTokenIds(scene) && !scene.fillCompanions);
  const comparesOtherwise = scene.reference && hasTextOrProtobuf(scene.reference);
  return readsOtherwise || bindsOtherwise || comparesOtherwise ? 2 : 1;
}

/** A scene that was stored in that version, as one that gives now what it gave then. */
export function migrateScene(scene: Scene, version: number): Scene {
  if (version >= 2) return scene;
  const guessing = <Side extends Partial<Pick<Scene, "model" | "tvm">>>({ tvm: _, ...side }: Side) =>
    (mayHaveTwoReadings(side.model) ? { ...side, tvm: "guess" } : side) as Side;
  return {
    ...guessing(scene),
    ...(scene.reference && { reference: guessing(scene.reference) }),
    ...(hasTokenIds(scene) && { fillCompanions: true }),
  };
}
