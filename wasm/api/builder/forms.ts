// Checks the types, attributes and names that users write, and puts them in the full forms that the C++ reads.

import { checkInteger, checkOptions, checkString, describe, entriesOf, isRecord, refuse } from "../checks.js";
import { checkDType } from "../dtypes.js";
import { RelayScopeError } from "../errors.js";
import type { Dimension } from "../types.js";
import type { Attribute, Attributes, RelayType } from "./types.js";

/** As in text, so that whatever is built can be printed and read back. */
const DEEPEST = 256;
const MOST_ATTRIBUTES = 256;
const WORD = /^[A-Za-z_]\w*(\.\w+)*$/;

/** The depth one level further in. This also stops at an object that holds itself. */
export function deeper(depth: number, what: string): number {
  if (depth >= DEEPEST) throw new RelayScopeError("limit", `${what} is nested more than ${DEEPEST} deep`);
  return depth + 1;
}

export function checkList<T>(items: unknown, what: string, checkItem: (item: unknown, index: number) => T): T[] {
  if (!Array.isArray(items)) refuse(`${what} must be an array, but is ${describe(items)}`);
  return Array.from(items, checkItem);
}

/** For the names that Relay text cannot quote: of types, constructors and attributes. */
export function checkWord(name: unknown, what: string): string {
  const text = checkString(name, what);
  return WORD.test(text) ? text : refuse(`${what} must be letters, digits and underscores, but is ${describe(name)}`);
}

export function checkTypeParams(names: unknown = []): string[] {
  return checkList(names, "typeParams", (name) => checkWord(name, "a type parameter"));
}

function checkExtent(extent: unknown): Dimension {
  return extent === null || typeof extent === "string"
    ? extent
    : checkInteger(extent, 0, "a size that is not null or a name");
}

export function checkType(type: unknown, depth = 0): RelayType {
  if (type === undefined || type === null) return null;
  if (!isRecord(type)) refuse(`a type must be an object such as { shape, dtype }, but is ${describe(type)}`);
  const inner = (part: unknown) => checkType(part, deeper(depth, "the type"));
  const has = (...keys: string[]) => {
    if (keys[0] in type) checkOptions(type, keys, "the type");
    return keys[0] in type;
  };
  if (has("fields")) return { fields: checkList(type.fields, "fields", inner) };
  if (has("ref")) return { ref: inner(type.ref) };
  if (has("variable")) return { variable: checkWord(type.variable, "a type variable") };
  if (has("dataType", "args")) {
    return { dataType: checkWord(type.dataType, "dataType"), args: checkList(type.args ?? [], "args", inner) };
  }
  if (has("params", "result", "typeParams")) {
    const params = checkList(type.params, "params", inner);
    return { params, result: inner(type.result), typeParams: checkTypeParams(type.typeParams) };
  }
  checkOptions(type, ["shape", "dtype"], "the type");
  if (Object.values(type).every((value) => value === undefined)) return null;
  return {
    dtype: checkDType(type.dtype ?? "float32"),
    shape: checkList(type.shape, "shape ([] for a scalar)", checkExtent),
  };
}

function checkAttribute(value: unknown, name: string, depth: number): Attribute {
  if (value === null || typeof value === "number" || typeof value === "string" || typeof value === "boolean")
    return value;
  if (typeof value === "bigint" && BigInt.asIntN(64, value) === value) return value;
  if (Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value)) {
    return Array.from(value as ArrayLike<unknown>, (item) => checkAttribute(item, name, deeper(depth, name)));
  }
  if (isRecord(value) && typeof value.opaque === "string") return { opaque: value.opaque };
  throw new RelayScopeError("attribute", `${name} cannot hold ${describe(value)}`);
}

/** Those that are `undefined` are left out. */
export function checkAttributes(attributes: Attributes | undefined): [string, Attribute][] {
  const given = entriesOf(attributes, "the attributes").filter(([, value]) => value !== undefined);
  if (given.length > MOST_ATTRIBUTES)
    throw new RelayScopeError("limit", `there are more than ${MOST_ATTRIBUTES} attributes`);
  // Text has a form of call whose attributes are one reference to the metadata, without a name.
  return given.map(([name, value]) => [name && checkWord(name, "an attribute's name"), checkAttribute(value, name, 0)]);
}
