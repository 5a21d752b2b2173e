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

const integer = (number, value) => Buffer.from([...varint(number * 8), ...varint(value)]);
const each = (number, items) => items.map((item) => field(number, item));

/** An ONNX node. An attribute is a whole number or a graph, and `metadata` an object of strings. */
export function onnxNode(op, inputs, outputs, { name = "", domain = "", metadata = {}, ...attributes } = {}) {
  const attribute = ([key, value]) =>
    typeof value === "number"
      ? field(5, field(1, key), integer(3, value), integer(20, 2))
      : field(5, field(1, key), field(6, value), integer(20, 5));
  return Buffer.concat([
    ...each(1, inputs),
    ...each(2, outputs),
    field(3, name),
    field(4, op),
    field(7, domain),
    ...Object.entries(attributes).map(attribute),
    ...Object.entries(metadata).map(([key, value]) => field(9, field(1, key), field(2, value))),
  ]);
}

const ELEMENT_TYPES = { float32: 1, int64: 7, bool: 9 };

/** `inputs` has a shape of floats, or `{ dtype, shape }`, for each name, and `weights` has `{ shape, data }` of floats. */
export function onnxGraph({ nodes, inputs = {}, outputs, weights = {} }) {
  const input = ([name, type]) => {
    const { dtype = "float32", shape } = Array.isArray(type) ? { shape: type } : type;
    const extents = shape.map((extent) => field(1, typeof extent === "string" ? field(2, extent) : integer(1, extent)));
    return field(11, field(1, name), field(2, field(1, integer(1, ELEMENT_TYPES[dtype]), field(2, ...extents))));
  };
  const weight = ([name, { shape, data }]) =>
    field(
      5,
      ...shape.map((extent) => integer(1, extent)),
      integer(2, 1),
      field(8, name),
      field(9, Float32Array.from(data).buffer),
    );
  return Buffer.concat([
    ...each(1, nodes),
    ...Object.entries(weights).map(weight),
    ...Object.entries(inputs).map(input),
    ...outputs.map((name) => field(12, field(1, name))),
  ]);
}

/** A model of opset 18. Its `functions`, each `{ name, inputs, outputs, nodes }`, are in the domain "local". */
export function onnxModel({ functions = [], ...graph }) {
  const opset = integer(2, 18);
  const definitions = functions.map(({ name, inputs, outputs, nodes }) => {
    const parts = [field(1, name), ...each(4, inputs), ...each(5, outputs), ...each(7, nodes), field(9, opset)];
    const body = Buffer.concat([...parts, field(10, "local")]);
    return Buffer.concat([Buffer.from([...varint(25 * 8 + 2), ...varint(body.length)]), body]);
  });
  return Buffer.concat([integer(1, 8), field(7, onnxGraph(graph)), field(8, opset), ...definitions]);
}
