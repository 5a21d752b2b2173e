// Reads what pack.ts writes. Anyone can write a link, so a scene is built anew from fields that have been checked.

import {
  checkChoice,
  checkFlag,
  checkInteger,
  checkShape,
  checkString,
  checkTolerance,
  describe,
  entriesOf,
  isRecord,
  refuse,
} from "../api/checks.js";
import { ARRAYS, checkDType, sizeOf } from "../api/dtypes.js";
import type {
  Fingerprint,
  NodeFingerprint,
  Scene,
  SceneEdit,
  SceneFile,
  SceneReference,
  SceneStage,
  SceneView,
} from "../api/scene.js";
import type { Tensor } from "../api/types.js";

type Check<Result> = (value: unknown, what: string) => Result;

/** Each entry costs its reader far more memory and time than the few compressed bytes that it costs its writer. */
const MOST_ENTRIES = 10_000;

const checkCount: Check<number> = (value, what) => checkInteger(value, 0, what);

const checkFields: Check<Record<string, unknown>> = (value, what) =>
  isRecord(value) ? value : refuse(`${what} must be an object, but is ${describe(value)}`);

function checkList<Item>(value: unknown, what: string, check: Check<Item>): Item[] {
  if (value === undefined) return [];
  if (!Array.isArray(value)) refuse(`${what} must be a list, but is ${describe(value)}`);
  if (value.length > MOST_ENTRIES) refuse(`${what} has more than ${MOST_ENTRIES} entries`);
  return value.map((item, index) => check(item, `${what}[${index}]`));
}

/** `fromEntries` defines keys and never assigns them, so `__proto__` is a name like any other. */
function checkRecord<Item>(value: unknown, what: string, check: Check<Item>): Record<string, Item> {
  const entries = entriesOf(value as Record<string, unknown>, what);
  if (entries.length > MOST_ENTRIES) refuse(`${what} has more than ${MOST_ENTRIES} entries`);
  return Object.fromEntries(entries.map(([key, item]) => [key, check(item, `${what}[${describe(key)}]`)]));
}

/** To be spread into an object: the field if it is there, and else nothing. */
function optional<Key extends string, Item>(fields: Record<string, unknown>, key: Key, check: Check<Item>) {
  return (fields[key] === undefined ? {} : { [key]: check(fields[key], key) }) as { [K in Key]?: Item };
}

const checkUrl: Check<string> = (value, what) => {
  const url = checkString(value, what);
  const base = "https://base.invalid/";
  const resolved = URL.canParse(url, base) ? new URL(url, base) : undefined;
  if (resolved && /^https?:$/.test(resolved.protocol) && !resolved.username && !resolved.password) return url;
  return refuse(`a file's URL must be http:, https: or relative, without a password, but is ${describe(url)}`);
};

const checkSetting: Check<SceneView[string]> = (value, what) =>
  typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)
    ? (value as SceneView[string])
    : refuse(`${what} must be a string, a number or a boolean, but is ${describe(value)}`);

const checkStage: Check<SceneStage> = (value, what) => {
  const { optLevel = 3, disable, pass, occurrence = 1 } = checkFields(value, what);
  return {
    optLevel: checkCount(optLevel, `${what}.optLevel`),
    disable: checkList(disable, `${what}.disable`, checkString),
    pass: checkString(pass, `${what}.pass`),
    occurrence: checkInteger(occurrence, 1, `${what}.occurrence`),
  };
};

const checkMeasure: Check<number> = (value, what) => {
  if (value === null) return Number.NaN;
  return Number.isFinite(value) ? (value as number) : refuse(`${what} must be a number, but is ${describe(value)}`);
};

const checkNodeFingerprint: Check<NodeFingerprint> = (value, what) => {
  const [name, listed, nans = 0, infs = 0] = checkList(value, what, (item) => item);
  const measures = checkList(listed, what, checkMeasure);
  if (measures.length < 5) refuse(`${what} must have five measures, but has ${measures.length}`);
  const [min, max, mean, std, projection] = measures;
  const counts = { nans: checkCount(nans, what), infs: checkCount(infs, what) };
  return { name: checkString(name, what), min, max, mean, std, projection, ...counts };
};

const checkFingerprintFields: Check<Fingerprint> = (value, what) => {
  const fields = checkFields(value, what);
  const nodes = checkList(fields.nodes, `${what}.nodes`, checkNodeFingerprint);
  if (new Set(nodes.map(({ name }) => name)).size < nodes.length) refuse(`${what} has a node twice`);
  return { total: checkInteger(fields.total, nodes.length, `${what}.total`), nodes };
};

/** Reads the fields that point into the bytes after the JSON. */
class Attachments {
  /** Counted, since a thousand pointers to the same megabyte would be copied into a gigabyte. */
  private unclaimed: number;

  constructor(private readonly bytes: Uint8Array) {
    this.unclaimed = bytes.length;
  }

  private readonly data: Check<Uint8Array<ArrayBuffer>> = (value, what) => {
    const [start, length] = checkList(value, `${what}.data`, checkCount);
    this.unclaimed -= length;
    if (!(start + length <= this.bytes.length && this.unclaimed >= 0)) refuse(`the data of ${what} is not there`);
    return this.bytes.slice(start, start + length);
  };

  readonly tensor: Check<Tensor> = (value, what) => {
    const fields = checkFields(value, what);
    const [dtype, shape] = [checkDType(fields.dtype), checkShape(fields.shape, `${what}.shape`)];
    const bytes = this.data(fields.data, what);
    const needed = sizeOf(shape) * ARRAYS[dtype].BYTES_PER_ELEMENT;
    if (bytes.length !== needed) refuse(`${what} has ${bytes.length} bytes, but its dtype and shape take ${needed}`);
    return { dtype, shape, data: new ARRAYS[dtype](bytes.buffer) } as Tensor;
  };

  /** The hash of a file that is carried along is left empty, to be computed and not believed. */
  readonly file: Check<SceneFile> = (value, what) => {
    const fields = checkFields(value, what);
    const name = checkString(fields.name, `${what}.name`);
    const known = {
      name,
      ...optional(fields, "url", checkUrl),
      ...optional(fields, "parameter", checkString),
      ...optional(fields, "convert", checkFlag),
    };
    if (fields.data !== undefined) {
      const bytes = this.data(fields.data, what);
      return { ...known, size: bytes.length, sha256: "", bytes };
    }
    const sha256 = checkString(fields.sha256, `${what}.sha256`);
    if (!/^[0-9a-f]{64}$/.test(sha256)) refuse(`${what}.sha256 must be 64 hexadecimal digits in lower case`);
    return { ...known, size: checkCount(fields.size, `${what}.size`), sha256 };
  };

  readonly model: Check<Scene["model"]> = (value, what) => (typeof value === "string" ? value : this.file(value, what));

  readonly reference: Check<SceneReference> = (value, what) => {
    const fields = checkFields(value, what);
    return {
      ...optional(fields, "model", this.model),
      ...optional(fields, "tvm", checkString),
      files: checkList(fields.files, `${what}.files`, this.file),
      rename: checkRecord(fields.rename, `${what}.rename`, checkString),
      ...optional(fields, "layout", checkString),
      ...optional(fields, "rtol", checkTolerance),
      ...optional(fields, "atol", checkTolerance),
      ...optional(fields, "steps", checkCount),
      ...optional(fields, "isolate", checkFlag),
    };
  };

  readonly edit: Check<SceneEdit> = (value, what) => {
    const { kind, tensor, axis, index, ...fields } = checkFields(value, what);
    checkChoice(kind, ["zero", "replace"], `${what}.kind`);
    const node = checkString(fields.node, `${what}.node`);
    if (kind === "replace") return { kind, node, tensor: this.tensor(tensor, `${what}.tensor`) };
    return { kind: "zero", node, axis: checkCount(axis, `${what}.axis`), index: checkCount(index, `${what}.index`) };
  };
}

function parseJson(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch {
    return refuse("it does not begin with JSON");
  }
}

/** Fields that this release does not know are passed over. One that changes results must come with a new version. */
export function unpackScene(packed: Uint8Array): Scene {
  const divide = packed.indexOf(0);
  const fields = checkFields(parseJson(packed.subarray(0, Math.max(divide, 0))), "the scene");
  const { model, file, tensor, edit, reference } = new Attachments(packed.subarray(divide + 1));
  return {
    model: model(fields.model, "model"),
    ...optional(fields, "module", checkCount),
    ...optional(fields, "tvm", checkString),
    files: checkList(fields.files, "files", file),
    rename: checkRecord(fields.rename, "rename", checkString),
    inputs: checkRecord(fields.inputs, "inputs", tensor),
    seed: checkInteger(fields.seed ?? 0, Number.NEGATIVE_INFINITY, "seed"),
    ...optional(fields, "generate", (value, what) => checkList(value, what, checkString)),
    ...optional(fields, "fillCompanions", checkFlag),
    ...optional(fields, "stage", checkStage),
    until: checkList(fields.until, "until", checkString),
    edits: checkList(fields.edits, "edits", edit),
    ...optional(fields, "reference", reference),
    ...optional(fields, "selection", checkString),
    view: checkRecord(fields.view, "view", checkSetting),
    ...optional(fields, "note", checkString),
    ...optional(fields, "fingerprint", checkFingerprintFields),
  };
}
