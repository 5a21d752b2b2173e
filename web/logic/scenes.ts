// Small functions from scenes to scenes.
import type { Scene, SceneEdit, SceneFile, SceneReference, SceneStage } from "relayscope";
import { spellingsOf } from "../../common/basics.js";

export function newScene(parts: Partial<Scene> = {}): Scene {
  return { model: "", files: [], rename: {}, inputs: {}, seed: 0, until: [], edits: [], view: {}, ...parts };
}

/** The start of the pipeline at its highest level. */
export const sourceStage: SceneStage = { optLevel: 3, disable: [], pass: "source", occurrence: 1 };

export function withoutBytes<T extends Scene | SceneReference>(scene: T): T {
  const strip = ({ bytes: _, ...file }: SceneFile) => file;
  const { model, files } = scene;
  const reference = "reference" in scene && scene.reference && { reference: withoutBytes(scene.reference) };
  return { ...scene, ...(typeof model === "object" && { model: strip(model) }), files: files.map(strip), ...reference };
}

export const isBlank = ({ model }: Scene): boolean => typeof model === "string" && model.trim() === "";

/** The fields that one scene does not share with the other. */
export function changedFields(one: Scene, other: Scene): (keyof Scene)[] {
  return (Object.keys({ ...one, ...other }) as (keyof Scene)[]).filter((key) => one[key] !== other[key]);
}

export function without<T>(record: Record<string, T>, key: string): Record<string, T> {
  return Object.fromEntries(Object.entries(record).filter(([other]) => other !== key));
}

/** A replacement overrides the node's earlier edits, and zeroing a slice twice is one edit. */
export function withEdit(edits: SceneEdit[], edit: SceneEdit): SceneEdit[] {
  const isOverridden = (old: SceneEdit) =>
    old.node === edit.node &&
    (edit.kind === "replace" || (old.kind === "zero" && old.axis === edit.axis && old.index === edit.index));
  return [...edits.filter((old) => !isOverridden(old)), edit];
}

/**
 * The scene with a whole new text. It may be a revision or another model, so an input or file that fed the old one stays
 * only if the text still declares a parameter that it fed.
 */
export function withNewText(scene: Scene, text: string, bindings: { file: string; parameter: string }[]): Scene {
  const declared = new Set(Array.from(text.matchAll(/%([^\s%,()]+?)(?::\s|:Tensor|[\s,)])/g), ([, name]) => name));
  const isDeclared = (name: string) => spellingsOf(name).some((spelling) => declared.has(spelling));
  // Weights may be given before their text. ONNX's external data feeds no parameter either, and has any name.
  const mayAwaitText = (file: SceneFile) =>
    !isExampleFile(file) && (typeof scene.model === "string" || /\.(params|npz|npy|safetensors)$/i.test(file.name));
  const stillFits = (file: SceneFile) => {
    const fed = bindings.filter((binding) => binding.file === file.name);
    return fed.length === 0 ? mayAwaitText(file) : fed.some(({ parameter }) => isDeclared(parameter));
  };
  return newScene({
    model: text,
    files: scene.files.filter(stillFits),
    rename: Object.fromEntries(Object.entries(scene.rename).filter(([, name]) => isDeclared(name))),
    inputs: Object.fromEntries(Object.entries(scene.inputs).filter(([name]) => isDeclared(name))),
    seed: scene.seed,
    view: without(scene.view, "example"),
  });
}

export const exampleFolder = "examples/";

const isExampleFile = ({ url }: SceneFile) => url?.startsWith(exampleFolder) ?? false;
