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

/** A negative number is written in all 64 bits. */
function integer(number, value) {
  const bytes = varint(number * 8);
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest >= 128n; rest >>= 7n) bytes.push(Number(rest % 128n) + 128);
  return Buffer.from([...bytes, Number(rest)]);
}

const each = (number, items) => items.map((item) => field(number, item));

function attributeFields(value) {
  if (Array.isArray(value)) return [...value.map((item) => integer(8, item)), integer(20, 7)];
  if (Number.isInteger(value)) return [integer(3, value), integer(20, 2)];
  if (typeof value === "number") return [[2 * 8 + 5], Float32Array.of(value).buffer, integer(20, 1)];
  return [field(6, value), integer(20, 5)];
}

/**
 * An ONNX node. An attribute is a whole number, a list of those, a fraction or a graph, and `metadata` is an object of
 * strings.
 */
export function onnxNode(op, inputs, outputs, { name = "", domain = "", metadata = {}, ...attributes } = {}) {
  const attribute = ([key, value]) => field(5, field(1, key), ...attributeFields(value));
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

export const ELEMENT_TYPES = {
  float32: 1,
  uint8: 2,
  int8: 3,
  int16: 5,
  int32: 6,
  int64: 7,
  bool: 9,
  float16: 10,
  bfloat16: 16,
  int4: 22,
};

/**
 * `inputs` has a shape of floats, or `{ dtype, shape }`, for each name. `weights` has `{ shape, data }` of floats, or a
 * tensor with a `dtype` and a typed array. In place of `data` it may have `external: { location, offset }`.
 */
export function onnxGraph({ nodes, inputs = {}, outputs, weights = {} }) {
  const input = ([name, type]) => {
    const { dtype = "float32", shape } = Array.isArray(type) ? { shape: type } : type;
    const extents = shape.map((extent) => field(1, typeof extent === "string" ? field(2, extent) : integer(1, extent)));
    return field(11, field(1, name), field(2, field(1, integer(1, ELEMENT_TYPES[dtype]), field(2, ...extents))));
  };
  const weight = ([name, { dtype = "float32", shape, data, external }]) =>
    field(
      5,
      ...shape.map((extent) => integer(1, extent)),
      integer(2, ELEMENT_TYPES[dtype]),
      field(8, name),
      ...(external
        ? [
            ...Object.entries(external).map(([key, value]) => field(13, field(1, key), field(2, `${value}`))),
            integer(14, 1),
          ]
        : [field(9, (dtype === "float32" ? Float32Array.from(data) : data.slice()).buffer)]),
    );
  return Buffer.concat([
    ...each(1, nodes),
    field(2, "graph"),
    ...Object.entries(weights).map(weight),
    ...Object.entries(inputs).map(input),
    ...outputs.map((name) => field(12, field(1, name))),
  ]);
}

/** A model of opset `version`. Its `functions`, each `{ name, inputs, outputs, nodes }`, are in the domain "local". */
export function onnxModel({ functions = [], version = 18, ...graph }) {
  const opset = integer(2, version);
  const definitions = functions.map(({ name, inputs, outputs, nodes }) => {
    const parts = [field(1, name), ...each(4, inputs), ...each(5, outputs), ...each(7, nodes), field(9, opset)];
    const body = Buffer.concat([...parts, field(10, "local")]);
    return Buffer.concat([Buffer.from([...varint(25 * 8 + 2), ...varint(body.length)]), body]);
  });
  return Buffer.concat([integer(1, 8), field(7, onnxGraph(graph)), field(8, opset), ...definitions]);
}
