// Elements without a header, as `array.tofile` writes them: little-endian, row-major, and of the parameter's dtype.

import { shapeText } from "../binding/fitting.js";
import { ARRAYS } from "../dtypes.js";
import { RelayScopeError } from "../errors.js";
import type { Tensor, TypeInfo } from "../types.js";
import type { Contents } from "./entries.js";
import { likelierDType } from "./raw-signs.js";
import { shapeForList } from "./shapes.js";

function tensorOf(bytes: Uint8Array, type: TypeInfo | undefined): Tensor {
  if (!type?.dtype || !type.shape) {
    throw new RelayScopeError("file", "raw data has no dtype or shape, so it needs a parameter that has both");
  }
  const { dtype, shape: declared } = type;
  const shapeAt = (width: number) => (bytes.length % width ? undefined : shapeForList(bytes.length / width, declared));
  const shape = shapeAt(ARRAYS[dtype].BYTES_PER_ELEMENT);
  if (shape) {
    const { buffer } = new Uint8Array(bytes);
    const likelier = likelierDType(buffer, dtype, (width) => shapeAt(width) !== undefined);
    if (!likelier) return { dtype, shape, data: new ARRAYS[dtype](buffer) } as Tensor;
    throw new RelayScopeError(
      "file",
      `the raw data is for ${dtype} ${shapeText(declared)}, but its values look like ${likelier}; ` +
        "save the array with np.save, which keeps its dtype and shape",
    );
  }
  const width = [8, 4, 2, 1].find(shapeAt);
  const advice = width
    ? `they would as elements of ${8 * width} bits, so convert the array with astype("${dtype}") before tofile`
    : "save the array with np.save, which keeps its dtype and shape";
  throw new RelayScopeError(
    "file",
    `${bytes.length} bytes of raw data do not fill ${dtype} ${shapeText(declared)}; ${advice}`,
  );
}

export function readRaw(bytes: Uint8Array): Contents {
  const warnings: string[] = [];
  const read = (type: TypeInfo | undefined) => {
    const tensor = tensorOf(bytes, type);
    // An open dimension takes away the check of the size.
    if (type?.shape?.some((extent) => typeof extent !== "number"))
      warnings.push(`raw data was read as ${tensor.dtype} ${shapeText(tensor.shape)}`);
    return tensor;
  };
  return { entries: [{ key: "", read }], isSingle: true, skipped: [], warnings };
}
