// Binds a scene's files. Nothing stops a scene: the page shows what is left over, and offers to place it.

import { expectGrowth } from "../api/binding/files.js";
import { type FileInputs, readEachInput } from "../api/binding/inputs.js";
import { parametersNamed } from "../api/binding/placing.js";
import { bindOffer, matchesOf, offerRecord, settingsOf } from "../api/binding/records.js";
import { fitsType } from "../api/dtypes.js";
import { RelayScopeError } from "../api/errors.js";
import { contentsOf, openBinary } from "../api/files/contents.js";
import { SINGLE, stemOf } from "../api/files/endings.js";
import type { Entry, HeldTensor, OpenContents } from "../api/files/entries.js";
import type { OpenFiles } from "../api/files/opening.js";
import { bytesIn, type NativeFile, release } from "../api/files/ranged.js";
import { Model } from "../api/model.js";
import type { Scene, SceneFile } from "../api/scene.js";
import { openSource } from "../api/sources.js";
import type { Tensor, TypeInfo } from "../api/types.js";
import type { BoundScene, Misfit, SceneFileReader } from "./bound.js";

/** Thrown to put off a file of one tensor until the others have had their turn. */
const LATER = Symbol("later");

/** One tensor is for the parameter that its file is named after, or else for the only one without a value. */
function keyOfArray({ inputs, params }: Model, file: SceneFile): string {
  const stem = stemOf(file.name);
  return inputs.length === 1 && !Object.hasOwn(params, stem) ? inputs[0].name : stem;
}

/** Without `convert`, a scene ran without some forms of file, and must give what it gave. */
async function openFile({ engine, budget }: OpenFiles, file: SceneFile, source: NativeFile): Promise<OpenContents> {
  if (file.convert) return contentsOf(engine, source, file.name, budget);
  const isArray = SINGLE.test(file.name);
  const contents = isArray
    ? await contentsOf(engine, source, "", budget)
    : openBinary(engine, engine.take(engine.native.readTensors(source, budget)));
  const hasSpacedHeader = /^.{4}\0{4}\s/s.test(String.fromCharCode(...bytesIn(source, 9)));
  if (contents.isSingle === isArray && contents.skipped.length === 0 && !hasSpacedHeader) return contents;
  contents.close?.();
  throw new RelayScopeError("file", "it could not be read when this was saved; add the file again to use it");
}

/** Weights are large, so they are not copied out of WebAssembly's memory only to be copied back. */
type FileTensor = Tensor | HeldTensor;

const tensorOf = ({ held, read }: Entry, type?: TypeInfo): FileTensor => held ?? read(type);

interface Turn {
  file: SceneFile;
  fileIndex: number;
  contents: OpenContents;
  rename: Scene["rename"];
  /** Whether the files of named tensors are done. */
  isLate: boolean;
}

const isRefusal = (error: unknown): error is RelayScopeError =>
  error instanceof RelayScopeError && error.code !== "memory";

/** Throws what binding this tensor alone would throw. */
function checkFit({ owned }: Model, key: string, tensor: FileTensor, parameter: string): void {
  const settings = settingsOf({ rename: { [key]: parameter }, allowUnused: true });
  owned.engine.holding((hold) => void offerRecord(owned, [[key, tensor]], settings, hold));
}

interface FileReading extends FileInputs<FileTensor> {
  misfits: Misfit[];
  /** Those of the misfits that could be read. */
  spare: Record<string, FileTensor>;
  /** Whether its one tensor was taken for the only input left. If it does not fit, it may be for nothing. */
  isGuessed?: boolean;
}

/** A tensor that does not fit its parameter is set aside, so that the others bind. */
function readConverted(model: Model, turn: Turn, choose: () => string): FileReading {
  const { file, fileIndex, contents, rename } = turn;
  const { name, parameter } = file;
  // The other pairs are for the model on the other side of a comparison.
  const ports = parametersNamed(model.owned, Object.values(rename));
  const own = Object.fromEntries(Object.entries(rename).filter(([, target], index) => target === "" || ports[index]));
  const misfits: Misfit[] = [];
  const spare = new Map<string, FileTensor>();
  const read = readEachInput(model, contents, { parameter, rename: own, choose }, (entry, port) => {
    if (!port) return tensorOf(entry);
    const { key } = entry;
    let tensor: FileTensor | undefined;
    try {
      tensor = tensorOf(entry, port);
      if (!fitsType(tensor, port)) checkFit(model, key, tensor, port.name);
      return tensor;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      misfits.push({ file: name, fileIndex, key, parameter: port.name, message: error.reason });
      if (tensor) spare.set(key, tensor);
      return undefined;
    }
  });
  return { ...read, misfits, spare: Object.fromEntries(spare) };
}

function readFile(model: Model, turn: Turn): FileReading {
  const { file, contents, rename, isLate } = turn;
  let isGuessed = false;
  const choose = () => {
    if (!isLate) throw LATER;
    const key = keyOfArray(model, file);
    isGuessed = key !== stemOf(file.name);
    return key;
  };
  if (file.convert) return { ...readConverted(model, turn, choose), isGuessed };
  const { entries, isSingle } = contents;
  const tensors = Object.fromEntries(
    entries.map((entry) => [isSingle ? (file.parameter ?? choose()) : entry.key, tensorOf(entry)]),
  );
  if (Object.keys(tensors).length === 0) throw new RelayScopeError("file", "the file holds no tensors");
  const own = Object.entries(rename).filter(([key]) => Object.hasOwn(tensors, key));
  return { tensors, rename: Object.fromEntries(own), isSingle, warnings: [], misfits: [], spare: {} };
}

function namesParameter({ owned }: Model, { tensors, rename }: FileReading): boolean {
  const names = Object.keys(tensors).map((key) => (Object.hasOwn(rename, key) ? rename[key] : key));
  return parametersNamed(owned, names).some(Boolean);
}

function noteProblem(bound: BoundScene, file: SceneFile, error: unknown): undefined {
  if (!isRefusal(error)) throw error;
  bound.problems.push({ file: file.name, message: error.reason });
}

function bindFile(bound: BoundScene, turn: Turn): void {
  const { file, fileIndex } = turn;
  const before = bound.model;
  let read: FileReading | undefined;
  let matches: Record<string, string | null> = {};
  try {
    read = readFile(before, turn);
    if (!read.isGuessed) bound.misfits = bound.misfits.concat(read.misfits);
    const [misfit] = read.misfits;
    if (misfit && !namesParameter(before, read)) throw new RelayScopeError("binding", misfit.message);
    const settings = { ...settingsOf({ rename: read.rename, allowUnused: true }), exact: !file.convert };
    const assumed = read.warnings.map((warning) => `${file.name}: ${warning}`);
    const remarks = { ...before.remarks, notes: [...before.remarks.notes, ...assumed] };
    const { engine } = before.owned;
    const given = Object.entries(read.tensors);
    matches = engine.holding((hold) => {
      const offer = offerRecord(before.owned, given, settings, hold);
      bound.model = new Model(engine, ...bindOffer(before.owned, remarks, offer, settings));
      return matchesOf(offer);
    });
    before.dispose();
  } catch (error) {
    noteProblem(bound, file, error);
  }
  const taken = new Set(Object.values(matches));
  bound.bindings = bound.bindings.filter((earlier) => !taken.has(earlier.parameter));
  for (const [key, { dtype, shape }] of Object.entries({ ...read?.spare, ...read?.tensors })) {
    const entry = { file: file.name, fileIndex, key, dtype, shape, isSingle: read?.isSingle };
    const parameter = Object.hasOwn(matches, key) ? matches[key] : null;
    if (parameter === null) bound.unused.push(entry);
    else bound.bindings.push({ ...entry, parameter });
  }
}

/** Named tensors come first, so that an array can be known as the one input left. */
export async function bindSceneFiles(
  bound: BoundScene,
  files: SceneFile[],
  { read, opened }: { read: SceneFileReader; opened: OpenFiles },
  { files: all, rename }: Scene,
) {
  // The first of several shards must not take the room of the others, so all are counted before one is read.
  const fileBytes = files.reduce((sum, { size }) => sum + size, 0);
  opened.budget.expect(fileBytes);
  expectGrowth(bound.model, opened, fileBytes);
  const contentsFor = async (file: SceneFile) => {
    const source = await openSource(await read(file), file.name);
    try {
      return await openFile(opened, file, source).catch((error) => noteProblem(bound, file, error));
    } finally {
      release(source);
    }
  };
  const open = new Map<SceneFile, OpenContents>();
  const bind = async (file: SceneFile, isLate: boolean) => {
    const contents = open.get(file) ?? (await contentsFor(file));
    if (!contents) return;
    open.set(file, contents);
    bindFile(bound, { file, fileIndex: all.indexOf(file), contents, rename, isLate });
    open.delete(file);
    contents.close?.();
  };
  const late = new Set(files.filter(({ name, parameter, convert }) => SINGLE.test(name) || (convert && parameter)));
  try {
    for (const file of files.filter((one) => !late.has(one))) {
      await bind(file, false).catch((error) => (error === LATER ? late.add(file) : Promise.reject(error)));
    }
    for (const file of files.filter((one) => late.has(one))) await bind(file, true);
  } finally {
    for (const contents of open.values()) contents.close?.();
  }
}
