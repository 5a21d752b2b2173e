// Small programs and tensors, written briefly.
import assert from "node:assert/strict";
import { load, RelayScopeError } from "relayscope";

export const floats = (shape, values) => ({ dtype: "float32", shape, data: Float32Array.from(values) });

export const typeText = (shape, dtype = "float32") => `Tensor[(${shape.join(", ")}), ${dtype}]`;

/** `parameters` maps names to shapes, or to types as text. The last line is the result. */
export function programText(parameters, lines) {
  const declared = Object.entries(parameters).map(
    ([name, type]) => `%${name}: ${Array.isArray(type) ? typeText(type) : type}`,
  );
  return `def @main(${declared.join(", ")}) {\n  ${lines.join(";\n  ")}\n}\n`;
}

export const program = (parameters, lines, options) => load(programText(parameters, lines), options);

export const valuesOf = (tensor) => Array.from(tensor.data);

/** For assert.throws and assert.rejects: one of the library's errors, with that code and those words. */
export function failure(code, ...words) {
  return (error) => {
    assert.ok(error instanceof RelayScopeError, error.stack);
    assert.equal(error.code, code, error.message);
    for (const word of words) assert.ok(error.message.includes(word), `"${word}" is not in: ${error.message}`);
    return true;
  };
}
