// Where each parameter's value comes from, and the changes to a scene that give it another.
import type { Companion, FileEntry, Scene, SceneFile, Tensor } from "relayscope";
import { isTokenIds } from "../../common/basics.js";
import type { Run } from "../logic/runs.js";
import { without } from "../logic/scenes.js";
import type { Item } from "../panels.js";

export interface Source {
  kind: "given" | "bound" | "implied" | "generated" | "missing";
  text: string;
  /** Whether it has no value because a file's tensor for it does not fit. */
  isRefused?: boolean;
}

const companionWords = { ones: "ones", zeros: "zeros", positions: "counted", empty: "empty" } as const;

export const companionText = ({ holds, of }: Companion): string => `${companionWords[holds]}, to go with ${of}`;

export function sourcesOf(parameters: Item[], { bindings, misfits, scene }: Run): Source[] {
  const bound = new Map(bindings.map((binding) => [binding.parameter, binding]));
  const refused = new Map(misfits.map(({ parameter, file }) => [parameter, file]));
  return parameters.map(({ name, generated, companion, readable, role }) => {
    const binding = bound.get(name);
    if (Object.hasOwn(scene.inputs, name))
      return { kind: "given", text: binding ? `given, in place of ${binding.file}` : "given" };
    if (binding)
      return { kind: "bound", text: binding.key === name ? binding.file : `${binding.key} in ${binding.file}` };
    if (companion) return { kind: "implied", text: companionText(companion) };
    if (generated) return { kind: "generated", text: "generated" };
    if (refused.has(name) && !readable && !scene.generate?.includes(name))
      return { kind: "missing", text: `no value, as its tensor in ${refused.get(name)} does not fit`, isRefused: true };
    if (readable || (role === "weight" && typeof scene.model !== "string"))
      return { kind: "bound", text: "in the model" };
    return { kind: "missing", text: "no value" };
  });
}

/** Takes back what the user gave this parameter by hand. */
function withoutValue({ inputs, files, rename }: Scene, name: string): Pick<Scene, "inputs" | "files" | "rename"> {
  return {
    inputs: without(inputs, name),
    files: files.filter((file) => file.parameter !== name),
    rename: Object.fromEntries(Object.entries(rename).filter(([, parameter]) => parameter !== name)),
  };
}

export function withTensor(scene: Scene, name: string, tensor: Tensor): Partial<Scene> {
  // Generated companions are kept for the ids that were stored with them, and for no others.
  const renewed = scene.fillCompanions && isTokenIds(name) && { fillCompanions: undefined };
  return { inputs: { ...scene.inputs, [name]: tensor }, ...renewed };
}

export function withArray(scene: Scene, name: string, file: SceneFile): Partial<Scene> {
  const rest = withoutValue(scene, name);
  const isUnplacedCopy = (other: SceneFile) => other.name === file.name && other.parameter === undefined;
  return { ...rest, files: [...rest.files.filter((other) => !isUnplacedCopy(other)), { ...file, parameter: name }] };
}

export function withMapping(scene: Scene, entry: FileEntry, name: string): Partial<Scene> {
  const array = scene.files.find((file) => file.name === entry.file && entry.isSingle);
  if (array)
    return withArray({ ...scene, files: scene.files.filter((file) => file !== array) }, name, {
      ...array,
      convert: true,
    });
  const rest = withoutValue(scene, name);
  // A file from an old link is converted only once its reader asks for one of its tensors.
  const files = rest.files.map((file) => (file.name === entry.file ? { ...file, convert: true } : file));
  return { ...rest, files, rename: { ...rest.rename, [entry.key]: name } };
}
