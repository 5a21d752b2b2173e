// Tensors from text, which is JSON, a printed tensor or a table.

import { describe } from "../checks.js";
import type { Engine } from "../engine.js";
import { RelayScopeError } from "../errors.js";
import { addEntries } from "../inputs.js";
import type { Dimension, DType, Tensor } from "../types.js";
import { decodeText } from "./decode.js";
import type { Contents, Entry } from "./entries.js";
import { holdsNumbers, isTensorJson, parseJson, readJsonTensor, readNested } from "./json.js";
import { refuseText } from "./numbers.js";
import { isPrinted, readPrinted } from "./printed.js";
import { type Numbers, readTable } from "./table.js";

/** A table's title may begin with a bracket too, but not with a word inside it. */
const JSON_START = /^\s*(\/\/.*\n\s*)*(\{\s*["}]|\[\s*([-\d[\]{".]|NaN|Infinity|true|false|null))/;
/** What is copied along with a block of Markdown. */
const FENCE = /^```\w*$/gm;
/** Each cell is a string for a while, which takes many times its bytes. */
const MOST_BYTES = 64 * 2 ** 20;
const MOST_LINES = 2 ** 21;
const MOST_CELLS = 2 ** 23;
/** Control characters that text does not have. */
const CONTROLS = /(?![\t-\r\x7f-\x9f])\p{Cc}/u;

function refuseSize(limit: string): never {
  const reason = `the file is of no known binary kind, and text has a limit of ${limit}; save it as .npy, or raw data as .bin`;
  throw new RelayScopeError("limit", reason);
}

function hasMoreThan(most: number, mark: RegExp, text: string): boolean {
  let count = 0;
  while (count <= most && mark.test(text)) count++;
  return count > most;
}

export async function readText(engine: Engine, bytes: Uint8Array): Promise<Contents> {
  if (bytes.length > MOST_BYTES) refuseSize("64 MiB");
  const { papa } = await import("./csv.js");
  const text = decodeText(bytes).replace(FENCE, "");
  if (CONTROLS.test(text)) {
    refuseText(
      `this is not a .npy file, nor any other file of tensors: it begins ${describe(text.slice(0, 16))}. ` +
        "Raw data needs the ending .bin or .raw, and text in UTF-16 its byte order mark",
    );
  }
  if (hasMoreThan(MOST_LINES, /\r\n?|\n/g, text)) refuseSize("2 million lines");
  if (hasMoreThan(MOST_CELLS, /[,;|\t] *| +/g, text)) refuseSize("8 million numbers");
  const warnings: string[] = [];
  const entry = (key: string, numbers: (dtype: DType, declared: Dimension[] | null) => Numbers): Entry => ({
    key,
    read(type) {
      const dtype = type?.dtype ?? "float64";
      const { shape, data, warnings: assumed } = numbers(dtype, type?.shape ?? null);
      warnings.push(...assumed);
      return engine.holding((hold) => {
        const given: [string, unknown] = [key || "the tensor", { dtype, shape, data }];
        const record = addEntries(engine, hold(new engine.native.Record()), [given], () => undefined);
        return engine.takeValue(record.valueAt(0)) as Tensor;
      });
    },
  });
  const single = (only: Entry) => ({ entries: [only], isSingle: true, skipped: [], warnings });
  if (isPrinted(text)) {
    const { shape, words } = readPrinted(text);
    return single(entry("", (...type) => readNested(words, shape, ...type)));
  }
  if (!JSON_START.test(text)) return single(entry("", (...type) => readTable(papa, text, ...type)));

  const json = parseJson(text);
  const jsonEntry = ([key, value]: [string, unknown]): Entry => ({
    ...entry(key, (...type) => readJsonTensor(value, ...type)),
    json: value,
  });
  if (isTensorJson(json)) return single(jsonEntry(["", json]));
  const members = Object.entries(json as object);
  return {
    entries: members.filter(([, value]) => holdsNumbers(value)).map(jsonEntry),
    isSingle: false,
    skipped: members.filter(([, value]) => !holdsNumbers(value)).map(([key]) => key),
    warnings,
  };
}
