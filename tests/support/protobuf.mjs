// Writes protobuf by hand, for ONNX models too large or too odd to keep as files.

const varint = (value) => (value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))]);

/** A field, numbered below 16, that holds strings, bytes or other fields. */
export function field(number, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([number * 8 + 2, ...varint(body.length)]), body]);
}

/** The model with further tensors as outputs. A second graph field is merged into the first. */
export function withOutputs(model, names) {
  return Buffer.concat([model, field(7, ...names.map((name) => field(12, field(1, name))))]);
}
