// Numbers as programs and spreadsheets write them.

import { rangeOf } from "../binding/fitting.js";
import { describe } from "../checks.js";
import { isFloat } from "../dtypes.js";
import { RelayScopeError } from "../errors.js";
import type { DType } from "../types.js";

/** Cells in row-major order, and where each stands in its file. */
export interface Cells {
  texts: string[];
  placeOf(index: number): string;
}

type Mark = "." | ",";

const NAMED = new Map([
  ["nan", Number.NaN],
  ["inf", Number.POSITIVE_INFINITY],
  ["infinity", Number.POSITIVE_INFINITY],
  ["∞", Number.POSITIVE_INFINITY],
  ["true", 1],
  ["false", 0],
]);
const SIGN = /^[-+−]/;
const PLAIN = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
const WHOLE = /^[-+]?\d+$/;
/** By the decimal mark. Thousands may be set apart by the other mark, a space or an apostrophe. */
const WRITTEN: Record<Mark, RegExp> = {
  ".": /^[-+−]?(?=\.?\d)([1-9]\d{0,2}([,'’\p{Zs}]\d{3})+|\d*)(\.\d*)?(e[-+−]?\d+)?$/iu,
  ",": /^[-+−]?(?=,?\d)([1-9]\d{0,2}([.'’\p{Zs}]\d{3})+|\d*)(,\d*)?(e[-+−]?\d+)?$/iu,
};

const namedValue = (text: string) => NAMED.get(text.replace(SIGN, "").toLowerCase());

/** With full-width characters, and an accountant's negatives as in (2) and 2-, in their usual forms. */
export function usualForm(text: string): string {
  if (PLAIN.test(text)) return text;
  const narrow = text.replace(/[\uff01-\uff5e]/g, (character) => character.normalize("NFKC"));
  return narrow.replace(/^\((\d[\d.,]*)\)$|^(\d[\d.,]*)-$/, "-$1$2");
}

export function isNumber(text: string): boolean {
  return PLAIN.test(text) || WRITTEN["."].test(text) || WRITTEN[","].test(text) || namedValue(text) !== undefined;
}

export function refuseText(reason: string): never {
  throw new RelayScopeError("file", reason);
}

/** One file has one decimal mark. Where `expectsPoint`, 1.234 is no sign of a thousand. */
export function decimalMarkOf({ texts, placeOf }: Cells, expectsPoint: boolean): Mark {
  const first = { ".": -1, ",": -1, either: -1 };
  for (const [index, text] of texts.entries()) {
    if (!/[.,]/.test(text)) continue;
    const [point, comma] = [WRITTEN["."].test(text), WRITTEN[","].test(text)];
    if (point && comma && expectsPoint && text.includes(".")) continue;
    const kind = point && comma ? "either" : point ? "." : ",";
    if ((point || comma) && first[kind] < 0) first[kind] = index;
  }
  const cell = (index: number) => `${placeOf(index)} has ${describe(texts[index])}`;
  if (first["."] >= 0 && first[","] >= 0)
    refuseText(
      `${cell(first["."])}, with a decimal point, but ${cell(first[","])}, with a decimal comma; use one throughout`,
    );
  if (first["."] < 0 && first[","] < 0 && first.either >= 0) {
    refuseText(
      `${cell(first.either)}, which may be a decimal fraction or have a thousands separator; ` +
        "save the file without thousands separators, or with four decimals",
    );
  }
  return first[","] >= 0 ? "," : ".";
}

function plainForm(text: string, mark: Mark): string | undefined {
  if (mark === "." && PLAIN.test(text)) return text;
  if (!WRITTEN[mark].test(text)) return undefined;
  const separators = mark === "." ? /[,'’\p{Zs}]/gu : /[.'’\p{Zs}]/gu;
  return text.replace(separators, "").replace(",", ".").replaceAll("−", "-");
}

/** Each is checked against the dtype, and 64-bit integers keep every digit. */
export function numbersOf({ texts, placeOf }: Cells, mark: Mark, dtype: DType): (number | bigint)[] {
  const [holds, isExact] = [rangeOf(dtype), !isFloat(dtype)];
  return texts.map((text, index) => {
    const plain = plainForm(text, mark);
    let value: number | bigint | undefined = plain === undefined ? namedValue(text) : Number(plain);
    if (value === undefined) {
      const found = text === "" ? "is empty" : `has ${describe(text)}, which is not a number`;
      return refuseText(`${placeOf(index)} ${found}; write a plain number there, or nan`);
    }
    if (plain === undefined && /^[-−]/.test(text)) value = -value;
    const overflows = plain !== undefined && !Number.isFinite(value);
    if (isExact && plain !== undefined && WHOLE.test(plain) && !Number.isSafeInteger(value)) value = BigInt(plain);
    if (overflows || !holds(value))
      throw new RelayScopeError("binding", `${placeOf(index)} has ${describe(text)}, which ${dtype} cannot hold`);
    return value;
  });
}
