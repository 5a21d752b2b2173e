// The files of --inputs, as the inputs of many runs.
import { readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { Model, Samples, Tensor } from "relayscope";
import type { SampleFile } from "../common/sample-sources.js";
import { listSamples } from "../common/samples.js";
import { type Arguments, CommandError } from "./command.js";
import { blaming, reportNote, reportWarning } from "./diagnostics.js";
import { causeOf, isFolder, nameOf, readBytes, readRange } from "./files.js";
import { imageOptions } from "./images/options.js";
import { Renames } from "./renames.js";

const isRegular = (path: string) => statSync(path, { throwIfNoEntry: false })?.isFile() === true;

const sampleFile = (path: string): SampleFile => ({
  path,
  read: () => readBytes(path),
  readRange: (start, end) => readRange(path, start, end),
});

/** Its regular files at any depth, as in a data set with a folder for each class. Links are followed once. */
function filesUnder(root: string): string[] {
  const [folders, files, seen] = [[root], [] as string[], new Set<string>()];
  for (const folder of folders) {
    try {
      const place = realpathSync(folder);
      const names = seen.has(place) ? [] : readdirSync(folder).filter((name) => !name.startsWith("."));
      seen.add(place);
      for (const path of names.map((name) => join(folder, name))) {
        if (isFolder(path)) folders.push(path);
        else if (isRegular(path)) files.push(path);
      }
    } catch (error) {
      throw new CommandError(`cannot read ${folder}: ${causeOf(error, folder)}`, "file");
    }
  }
  return files;
}

async function filesAt(path: string): Promise<SampleFile[]> {
  if (isFolder(path)) return filesUnder(path).map(sampleFile);
  if (isRegular(path)) return [sampleFile(path)];
  // A pipe can be read only once.
  const bytes = await readBytes(path);
  return [{ path: nameOf(path), read: async () => bytes }];
}

const BYTES_BETWEEN_COLLECTIONS = 2 ** 22;

/** V8 lets 64 MB of dead buffers pile up, so that many inputs would take that much more memory than a few. */
function collecting(samples: Samples): Samples {
  setFlagsFromString("--expose-gc");
  const collect: () => void = runInNewContext("gc");
  let bytes = 0;
  const read = async (index: number) => {
    if (bytes >= BYTES_BETWEEN_COLLECTIONS) {
      collect();
      bytes = 0;
    }
    const tensors = await samples.read(index);
    for (const { data } of Object.values(tensors) as Tensor[]) bytes += data.byteLength;
    return tensors;
  };
  return { ...samples, read };
}

export async function openSamples(model: Model, args: Arguments): Promise<Samples> {
  const paths = args.all("inputs");
  const files = (await Promise.all(paths.map(filesAt))).flat();
  const renames = Renames.of(args);
  const [resize, normalise, layout, background] = ["resize", "normalise", "image-layout", "background"].map((option) =>
    args.text(option),
  );
  const samples = await blaming(paths.map(nameOf).join(", "), () =>
    listSamples(model, files, {
      image: { resize, normalise, layout, background },
      rename: renames.forValuesOf(model),
      onRename: (key) => renames.markUsed([key]),
      onNote: reportNote,
      onWarning: reportWarning,
    }),
  );
  renames.checkAllUsed();
  const idle = !samples.hasImages && args.anyOf(imageOptions);
  if (idle) throw new CommandError(`--${idle} is for images, and --inputs has none`);
  return collecting(samples);
}
