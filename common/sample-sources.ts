// Reads a file of tensors or an image, or a few that go together, as the inputs of one run or of many.
import { type Model, type PortInfo, RelayScopeError, readInputs, readTensor, type Tensor } from "relayscope";
import {
  baseName,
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
import { type Cut, cutFor, HEAD_BYTES, type NpyStack, npyStackOf, npzStacksOf, takeSample } from "./stacks.js";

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

type Inputs = Record<string, Tensor>;

/** The samples of one file, or of a few that go together. */
export interface Source {
  name: string;
  count: number;
  isImage?: boolean;
  read(index: number): Promise<Inputs>;
}

/** A smaller archive is read whole, which checks its sums too. */
const LARGE_ARCHIVE_BYTES = 2 ** 22;
const ANSWERS = /^(labels?|classes|targets?|outputs?|expected|y)([_.-].*|\d*)$|[_.-](labels?|targets?|outputs?)$/i;
export const IMAGES = /\.(png|jpe?g|webp|gif|bmp|tiff?|avif|heic)$/i;
const TABLES = /\.(csv|tsv)$/i;

export async function blaming<Result>(path: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (cause) {
    if (cause instanceof RelayScopeError && cause.file !== undefined) throw cause;
    const [code, reason] =
      cause instanceof RelayScopeError ? [cause.code, cause.reason] : ["file" as const, messageOf(cause)];
    throw new RelayScopeError(code, reason, { file: path, cause });
  }
}

/** A tensor that is no stack goes with every sample. */
function countOf(cuts: Cut[]): number {
  const counts = [...new Set(cuts.map(({ count }) => count))].filter((count) => count !== 1);
  if (counts.length > 1)
    throw new RelayScopeError("binding", `its tensors stack different numbers of inputs: ${counts.join(" and ")}`);
  return counts[0] ?? 1;
}

export class SourceReader {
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
    const stacks = [...(await this.#stacksIn(file, head))];
    const cuts = stacks.map(([input, { shape }]) => this.#checkedCut(name, shape, this.#portOf(input) as PortInfo));
    const count = countOf(cuts);
    if (count === 1) return this.#cutWhole(name, files);
    const read = async (index: number) => {
      const tensors: Inputs = {};
      for (const [i, [input, stack]] of stacks.entries())
        tensors[input] = await readTensor(await stack.sample(cuts[i], cuts[i].count === 1 ? 0 : index));
      return tensors;
    };
    return { name, count, read };
  }

  /** By input. There are none unless the file can be read a sample at a time. */
  async #stacksIn(file: SampleFile, head: Uint8Array): Promise<Map<string, NpyStack>> {
    if (!file.readRange) return new Map();
    const [stack, input] = [npyStackOf(head, file.readRange), this.inputOf(file) ?? this.#mainInput()];
    if (stack) return new Map(input === undefined ? [] : [[input, stack]]);
    const members = [...((await npzStacksOf(file.readRange)) ?? [])];
    if (members.reduce((sum, [, { byteLength }]) => sum + byteLength, 0) < LARGE_ARCHIVE_BYTES) return new Map();
    const rename = Object.entries(this.options.rename ?? {}).filter(([key]) => members.some(([own]) => own === key));
    return new Map(Object.entries(this.#underInputs(Object.fromEntries(members), Object.fromEntries(rename))));
  }

  async #cutWhole(name: string, files: SampleFile[]): Promise<Source> {
    const cuts = new Map<string, Cut>();
    for (const [key, { shape }] of Object.entries(await this.#read(files)))
      cuts.set(key, this.#checkedCut(name, shape, this.#portOf(key) as PortInfo));
    const read = async (index: number) => {
      const tensors = await this.#read(files);
      return Object.fromEntries([...cuts].map(([key, cut]) => [key, takeSample(tensors[key], cut, index)]));
    };
    return { name, count: countOf([...cuts.values()]), isImage: files.some(({ path }) => IMAGES.test(path)), read };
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
    return this.#underInputs(read.tensors, read.rename);
  }

  #underInputs<Held>(tensors: Record<string, Held>, rename: Record<string, string>): Record<string, Held> {
    for (const key of Object.keys(rename)) this.options.onRename?.(key);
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
