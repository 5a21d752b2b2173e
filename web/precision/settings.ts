// What a study of precisions is asked to do.
import type { PrecisionTarget, Scene, SceneView } from "relayscope";
import type { ImageChoices } from "../../common/pictures/prepare.js";
import type { Arrival } from "../logic/files.js";
import { changedFields } from "../logic/scenes.js";

export const TARGETS = ["float16", "bfloat16", "int8", "other"] as const;

export interface Settings {
  to: PrecisionTarget | "other";
  /** For `"other"`: the converted model and its files. */
  other: Scene | undefined;
  tolerance: number | undefined;
  /** With none, the run's own inputs are used. */
  samples: readonly Arrival[];
  /** If there are images among the samples. */
  image: ImageChoices | undefined;
}

/** A link may hold anything in its view. */
export function settingsIn(view: SceneView): Pick<Settings, "to" | "tolerance"> {
  const tolerance = view["precision.tolerance"];
  return {
    to: TARGETS.find((target) => target === view["precision.target"]) ?? "float16",
    tolerance: typeof tolerance === "number" && tolerance > 0 ? tolerance : undefined,
  };
}

export const areAlike = (one: Settings, other: Settings): boolean =>
  one.to === other.to &&
  one.other === other.other &&
  one.tolerance === other.tolerance &&
  one.samples === other.samples &&
  JSON.stringify(one.image) === JSON.stringify(other.image);

const WITHOUT_BEARING: (keyof Scene)[] = ["view", "selection", "note", "reference", "fingerprint", "edits"];

/** Whether a study of the one holds for the other. */
export const haveSameModel = (one: Scene, other: Scene): boolean =>
  changedFields(one, other).every((key) => WITHOUT_BEARING.includes(key));
