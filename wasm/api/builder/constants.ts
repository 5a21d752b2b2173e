// Constants, from tensors or from plain data.

import { describe, isRecord, refuse } from "../checks.js";
import { ARRAYS, checkDType } from "../dtypes.js";
import { addEntries } from "../inputs.js";
import type { DType, TensorInput } from "../types.js";
import type { ConstantExpr } from "./expr.js";
import { deeper } from "./forms.js";
import { engineOf, make } from "./nodes.js";

/** The shape that plain data has, and the dtype that it suggests. */
function typeOfData(data: unknown, depth = 0): { dtype: DType; shape: number[] } {
  if (Array.isArray(data)) {
    const { dtype, shape } = typeOfData(data[0], deeper(depth, "the array"));
    return { dtype, shape: [data.length, ...shape] };
  }
  if (ArrayBuffer.isView(data) && "length" in data) {
    const named = (Object.keys(ARRAYS) as DType[]).find((dtype) => dtype !== "bool" && data instanceof ARRAYS[dtype]);
    return { dtype: named ?? "float32", shape: [data.length as number] };
  }
  return { dtype: typeof data === "bigint" ? "int64" : typeof data === "boolean" ? "bool" : "float32", shape: [] };
}

export function makeConstant(value: TensorInput, dtype?: DType): ConstantExpr {
  const isTensor = typeof value === "object" && value !== null && "data" in value;
  if (Array.isArray(value) && value.flat().some(isRecord))
    refuse("it takes one tensor; relay.tuple joins several constants");
  const own = isTensor ? ("dtype" in value ? value.dtype : value.type) : dtype;
  if (dtype !== undefined && checkDType(dtype) !== own) {
    refuse(`the tensor is ${describe(own)}, not ${describe(dtype)}; relay.cast converts`);
  }
  const engine = engineOf([]);
  return engine.holding((hold) => {
    const record = addEntries(engine, hold(new engine.native.Record()), [["the value", value]], () => {
      const suggested = typeOfData(value);
      return { ...suggested, dtype: dtype ?? suggested.dtype };
    });
    return make("constant", [], { value: record }, engine);
  });
}
