// The inputs of a study of precisions: the run's own, or those in files, which are read as they are needed.
import { companionsOf, type Model, type Samples, type Tensor, type TensorRecord } from "relayscope";
import { listSamples } from "../../common/samples.js";
import { decodePicture } from "../inputs/pictures.js";
import type { Settings } from "../precision/settings.js";
import { readBlob } from "./blobs.js";

export interface Sampling {
  samples: Samples;
  /** The inputs that have the run's values. It is whole once every sample has been read. */
  fromRun: Set<string>;
  warnings: Set<string>;
}

/** `own` are the run's inputs, which stand in for those that a sample lacks. */
export async function samplingOf(
  model: Model,
  own: TensorRecord,
  { samples, image }: Pick<Settings, "samples" | "image">,
): Promise<Sampling> {
  const warnings = new Set<string>();
  if (samples.length === 0) {
    const only = { count: 1, read: () => own, nameOf: () => "this run's inputs" };
    return { samples: only, fromRun: new Set(Object.keys(own)), warnings };
  }
  const files = samples.map(({ name, contents }) => ({
    path: name,
    read: () => readBlob(contents, name),
    readRange: (start: number, end: number) => readBlob(contents.slice(start, end), name),
  }));
  const onWarning = (warning: string) => warnings.add(warning);
  const listed = await listSamples(model, files, { image, decode: decodePicture, onWarning });
  const fromRun = new Set<string>();
  const read = async (index: number) => {
    const sample = (await listed.read(index)) as Record<string, Tensor>;
    const given = { ...companionsOf(model, sample).inputs, ...sample };
    const lacking = Object.entries(own).filter(([name]) => !Object.hasOwn(given, name));
    for (const [name] of lacking) fromRun.add(name);
    return { ...Object.fromEntries(lacking), ...sample };
  };
  return { samples: { ...listed, read }, fromRun, warnings };
}
