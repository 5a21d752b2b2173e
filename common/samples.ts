// Finds the inputs of many runs among files of tensors and images. They are read one at a time.
import { type Model, RelayScopeError, type Samples } from "relayscope";
import { baseName, counted, listSome, placeOfTestFile } from "./basics.js";
import { blaming, IMAGES, type SampleFile, type SampleOptions, type Source, SourceReader } from "./sample-sources.js";

export interface FileSamples extends Samples {
  hasImages: boolean;
}

const HIDDEN = /(^|[/\\])(\.[^/\\]*$|__MACOSX[/\\]|Thumbs\.db$|desktop\.ini$)/i;
/** A file with one of these endings is meant as an input, so it is an error if it is none. */
const TENSORS = /\.(npy|npz)$/i;
const MAYBE_TENSORS = /\.(pb|safetensors|params|bin|raw|csv|tsv|json)$/i;

const folderOf = (path: string) => path.slice(0, -baseName(path).length - 1) || ".";

function joinSources(sources: Source[]): FileSamples {
  const starts: number[] = [];
  const count = sources.reduce((start, source) => starts[starts.push(start) - 1] + source.count, 0);
  const find = (index: number): [Source, number] => {
    let [low, high] = [0, sources.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (starts[middle] <= index) low = middle;
      else high = middle - 1;
    }
    return [sources[low], index - starts[low]];
  };
  return {
    count,
    hasImages: sources.some(({ isImage }) => isImage),
    read(index) {
      const [source, place] = find(index);
      return blaming(source.name, () => source.read(place));
    },
    nameOf(index) {
      const [{ name, count }, place] = find(index);
      return count > 1 ? `${name}[${place}]` : name;
    },
  };
}

/** Among several files, those that hold no inputs, such as labels, are left out with a warning. */
export async function listSamples(
  model: Model,
  files: SampleFile[],
  options: SampleOptions = {},
): Promise<FileSamples> {
  const reader = new SourceReader(model, options);
  const isAlone = files.length === 1;
  const isQuiet = ({ path }: SampleFile) => HIDDEN.test(path) || placeOfTestFile(path)?.among === "outputs";
  const { compare } = new Intl.Collator("en", { numeric: true });
  const groups = new Map<string, SampleFile[]>();
  for (const file of files.filter((one) => isAlone || !isQuiet(one)).sort((a, b) => compare(a.path, b.path))) {
    const name = !isAlone && reader.inputOf(file) ? folderOf(file.path) : file.path;
    groups.set(name, [...(groups.get(name) ?? []), file]);
  }
  const sources: Source[] = [];
  const ignored: string[] = [];
  for (const [name, group] of groups) {
    const [{ path }] = group;
    const isMeant =
      isAlone ||
      name !== path ||
      (IMAGES.test(path) && reader.takesImages) ||
      (TENSORS.test(path) && !reader.isAnswer(group[0]));
    const mayBe = MAYBE_TENSORS.test(path) && !reader.isAnswer(group[0]);
    const listing = isMeant || mayBe ? blaming(name, () => reader.sourceOf(name, group)) : undefined;
    const source = await (isMeant ? listing : listing?.catch(() => undefined));
    if (source) sources.push(source);
    else ignored.push(name);
  }
  const samples = joinSources(sources);
  const strays = `${counted(ignored.length, "file")} (${listSome(ignored, 5)})`;
  if (samples.count === 0)
    throw new RelayScopeError("file", `there are no inputs for this model${ignored.length > 0 ? ` in ${strays}` : ""}`);
  if (ignored.length > 0) options.onWarning?.(`${strays} left out, since no input of the model was found there`);
  return samples;
}
