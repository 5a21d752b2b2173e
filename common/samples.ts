// Makes files of tensors and images into the inputs of many runs, which are read one at a time.
import {
  type Model,
  type PortInfo,
  RelayScopeError,
  readInputs,
  readTensor,
  type Samples,
  type Tensor,
} from "relayscope";
import {
  baseName,
  counted,
  findSpelling,
  fittedShape,
  isTokenIds,
  listSome,
  messageOf,
  placeOfTestFile,
  shapeText,
  stemOf,
} from "./basics.js";
import { layoutsFor } from "./images.js";
import { imageFormat } from "./pictures/formats.js";
import type { Picture } from "./pictures/picture.js";
import type { ImageChoices } from "./pictures/prepare.js";
import { type Cut, cutFor, npyStackOf, takeSample } from "./stacks.js";

export interface SampleFile {
  /** Within the folder that was given, or the file's own name. */
  path: string;
  read(): Promise<Uint8Array>;
  /** With this, a file is not read whole to see what it is, nor a stack for one of its samples. */
  readRange?(start: number, end: number): Promise<Uint8Array>;
}

export interface SampleOptions {
  image?: ImageChoices;
  /** Maps a key in a file to its input. */
  rename?: Record<string, string>;
  /** Is told each of those keys that a file has. */
  onRename?(key: string): void;
  decode?(bytes: Uint8Array): Promise<Picture>;
  /** Is told how images become tensors, once for each way. */
  onNote?(note: string): void;
  onWarning?(warning: string): void;
}

export interface FileSamples extends Samples {
  hasImages: boolean;
}

type Inputs = Record<string, Tensor>;

/** The samples of one file, or of a few that go together. */
interface Source {
  name: string;
  count: number;
  isImage?: boolean;
  read(index: number): Promise<Inputs>;
}

const HEAD_BYTES = 1024;
const HIDDEN = /(^|[/\\])(\.[^/\\]*$|__MACOSX[/\\]|Thumbs\.db$|desktop\.ini$)/i;
const ANSWERS = /^(labels?|classes|targets?|outputs?|expected|y)([_.-].*|\d*)$|[_.-](labels?|targets?|outputs?)$/i;
/** A file with one of these endings is meant as an input, so it is an error if it is none. */
const TENSORS = /\.(npy|npz)$/i;
const IMAGES = /\.(png|jpe?g|webp|gif|bmp|tiff?|avif|heic)$/i;
const TABLES = /\.(csv|tsv)$/i;
const MAYBE_TENSORS = /\.(pb|safetensors|params|bin|raw|csv|tsv|json)$/i;

const folderOf = (path: string) => path.slice(0, -baseName(path).length - 1) || ".";

async function blaming<Result>(path: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (cause) {
    if (cause instanceof RelayScopeError && cause.file !== undefined) throw cause;
    const [code, reason] =
      cause instanceof RelayScopeError ? [cause.code, cause.reason] : ["file" as const, messageOf(cause)];
    throw new RelayScopeError(code, reason, { file: path, cause });
  }
}

class Lister {
  readonly #ports: PortInfo[];
  readonly #names: string[];
  readonly #said = new Set<string>();
  /** Only the tensors that were read last are held, since a stack's samples are mostly read in turn. */
  #last: { files: SampleFile[]; tensors: Inputs } | undefined;

  constructor(
    readonly model: Model,
    readonly options: SampleOptions,
  ) {
    this.#ports = model.inputs;
    this.#names = this.#ports.map(({ name }) => name);
  }

  get takesImages(): boolean {
    return this.#imagePort() !== undefined;
  }

  /** The input that a file holds by itself: one of ONNX's test data, or one that is named after it. */
  inputOf({ path }: SampleFile): string | undefined {
    const place = placeOfTestFile(path);
    if (place?.among === "inputs") return this.#names[place.index];
    return this.#names.length > 1 ? findSpelling(stemOf(baseName(path)), this.#names) : undefined;
  }

  isAnswer({ path }: SampleFile): boolean {
    const stem = stemOf(baseName(path));
    return ANSWERS.test(stem) && !this.#names.includes(stem);
  }

  async sourceOf(name: string, files: SampleFile[]): Promise<Source> {
    const [file] = files;
    if (files.length > 1) return this.#cutWhole(name, files);
    const head = (await (file.readRange?.(0, HEAD_BYTES) ?? file.read())).subarray(0, HEAD_BYTES);
    if (imageFormat(head)) return { name, count: 1, isImage: true, read: () => this.#read(files) };
    const stack = file.readRange && npyStackOf(head, file.readRange);
    const port = this.#portOf(this.inputOf(file) ?? this.#mainInput());
    if (!stack || !port) return this.#cutWhole(name, files);
    const cut = this.#checkedCut(name, stack.shape, port);
    const read = async (index: number) => ({ [port.name]: await readTensor(await stack.sample(cut, index)) });
    return cut.count > 1 ? { name, count: cut.count, read } : this.#cutWhole(name, files);
  }

  async #cutWhole(name: string, files: SampleFile[]): Promise<Source> {
    const cuts = new Map<string, Cut>();
    for (const [key, { shape }] of Object.entries(await this.#read(files)))
      cuts.set(key, this.#checkedCut(name, shape, this.#portOf(key) as PortInfo));
    const counts = [...new Set([...cuts.values()].map(({ count }) => count))].filter((count) => count !== 1);
    if (counts.length > 1)
      throw new RelayScopeError("binding", `its tensors stack different numbers of inputs: ${counts.join(" and ")}`);
    const read = async (index: number) => {
      const tensors = await this.#read(files);
      return Object.fromEntries([...cuts].map(([key, cut]) => [key, takeSample(tensors[key], cut, index)]));
    };
    return { name, count: counts[0] ?? 1, isImage: files.some(({ path }) => IMAGES.test(path)), read };
  }

  #checkedCut(name: string, shape: number[], port: PortInfo): Cut {
    const cut = cutFor(shape, port);
    if (port.shape && !fittedShape(cut.shape, port.shape))
      throw new RelayScopeError("binding", `${port.name} is ${shapeText(port.shape)}, but this is ${shapeText(shape)}`);
    if (cut.left > 0) this.#say("onWarning", `${name}: the last ${cut.left} do not fill a batch, and are left out`);
    return cut;
  }

  async #read(files: SampleFile[]): Promise<Inputs> {
    if (this.#last?.files === files) return this.#last.tensors;
    this.#last = undefined;
    const tensors: Inputs = {};
    for (const file of files) Object.assign(tensors, await blaming(file.path, () => this.#readFile(file)));
    this.#last = { files, tensors };
    return tensors;
  }

  async #readFile(file: SampleFile): Promise<Inputs> {
    const bytes = await file.read();
    const parameter = this.inputOf(file);
    if (imageFormat(bytes)) return this.#readImage(bytes, parameter);
    const single = parameter ?? this.#mainInput();
    // A table is read as it stands, since it may have a row for each sample.
    if (TABLES.test(file.path) && this.#portOf(single)?.shape?.length === 2)
      return { [single as string]: await readTensor(bytes, { name: file.path }) };
    const choose = single === undefined ? undefined : () => single;
    const read = await readInputs(this.model, bytes, {
      name: file.path,
      parameter,
      rename: this.options.rename,
      choose,
    });
    for (const warning of read.warnings) this.#say("onWarning", warning);
    for (const key of Object.keys(read.rename)) this.options.onRename?.(key);
    return this.#underInputs(read.tensors, read.rename);
  }

  #underInputs(tensors: Inputs, rename: Record<string, string>): Inputs {
    const keys = Object.keys(tensors);
    const inputOf = new Map(
      keys.map((key) => [key, findSpelling(new Map(Object.entries(rename)).get(key) ?? key, this.#names)]),
    );
    const main = this.#mainInput();
    const unnamed = keys.filter((key) => !ANSWERS.test(key) && !Object.hasOwn(rename, key));
    if (unnamed.length === 1 && ![...inputOf.values()].some(Boolean)) inputOf.set(unnamed[0], main);
    const unused = keys.filter((key) => !inputOf.get(key));
    if (unused.length === keys.length)
      throw new RelayScopeError("binding", `it has ${listSome(keys)}, but the inputs are ${listSome(this.#names)}`);
    if (unused.length > 0)
      this.#say("onWarning", `these tensors match no input, and are left out: ${listSome(unused)}`);
    return Object.fromEntries([...inputOf].flatMap(([key, input]) => (input ? [[input, tensors[key]]] : [])));
  }

  async #readImage(bytes: Uint8Array, parameter: string | undefined): Promise<Inputs> {
    const port = this.#portOf(parameter) ?? this.#imagePort();
    if (!port) throw new RelayScopeError("binding", "it is an image, and no input of the model can be one");
    const decode = this.options.decode ?? (await import("./pictures/decode.js")).decodeImage;
    const { prepareImage } = await import("./pictures/prepare.js");
    const { tensor, choices } = prepareImage(await decode(bytes), port, this.options.image ?? {});
    const how = `resize ${choices.resize}, normalise ${choices.normalise} and layout ${choices.layout}`;
    this.#say("onNote", `images become ${port.name}, ${shapeText(tensor.shape)}, with ${how}`);
    return { [port.name]: tensor };
  }

  #imagePort(): PortInfo | undefined {
    return this.#ports.find(({ shape }) => layoutsFor(shape).length > 0);
  }

  #portOf(name: string | undefined): PortInfo | undefined {
    return this.#ports.find((port) => port.name === name);
  }

  /** What a tensor without a name is for. Token ids need nothing else, since their companions are made. */
  #mainInput(): string | undefined {
    return this.#names.length === 1 ? this.#names[0] : this.#names.find(isTokenIds);
  }

  #say(kind: "onNote" | "onWarning", message: string): void {
    if (!this.#said.has(message)) this.options[kind]?.(message);
    this.#said.add(message);
  }
}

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
  const lister = new Lister(model, options);
  const isAlone = files.length === 1;
  const isQuiet = ({ path }: SampleFile) => HIDDEN.test(path) || placeOfTestFile(path)?.among === "outputs";
  const { compare } = new Intl.Collator("en", { numeric: true });
  const groups = new Map<string, SampleFile[]>();
  for (const file of files.filter((one) => isAlone || !isQuiet(one)).sort((a, b) => compare(a.path, b.path))) {
    const name = !isAlone && lister.inputOf(file) ? folderOf(file.path) : file.path;
    groups.set(name, [...(groups.get(name) ?? []), file]);
  }
  const sources: Source[] = [];
  const ignored: string[] = [];
  for (const [name, group] of groups) {
    const [{ path }] = group;
    const isMeant =
      isAlone ||
      name !== path ||
      (IMAGES.test(path) && lister.takesImages) ||
      (TENSORS.test(path) && !lister.isAnswer(group[0]));
    const mayBe = MAYBE_TENSORS.test(path) && !lister.isAnswer(group[0]);
    const listing = isMeant || mayBe ? blaming(name, () => lister.sourceOf(name, group)) : undefined;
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
