// Seeded random graphs in which every tensor has one shape, so that any node may be any operand of any other: views
// reach kernels, weights are shared and computed, and groups have several outputs.
import { programText, typeText } from "./programs.mjs";
import { chooser } from "./random-networks.mjs";

const LAYOUTS = {
  3: [
    ["NCW", "OIW"],
    ["NWC", "WIO"],
  ],
  4: [
    ["NCHW", "OIHW"],
    ["NHWC", "HWIO"],
    ["NHWC", "OHWI"],
  ],
  5: [
    ["NCDHW", "OIDHW"],
    ["NDHWC", "DHWIO"],
  ],
};

export function randomTangle(seed) {
  const { pick, between } = chooser(seed);
  const rank = pick(3, 4, 5);
  const side = pick(1, 3, 3, rank === 3 ? 9 : 3, rank === 5 ? 3 : 5);
  const shape = Array(rank).fill(side);
  const parameters = { p0: shape, p1: shape, p2: shape, p3: [side] };
  const names = ["%p0", "%p1", "%p2"];
  const any = () => pick(names.at(-1), names.at(-1), pick(...names));
  const axis = () => between(0, rank - 1);
  const spatial = (value) => `[${Array(rank - 2).fill(value)}]`;
  const whole = (call) => `reshape(${call}, newshape=[${shape}])`;
  const spread = (call) => `broadcast_to(${call}, shape=[${shape}])`;
  const stacked = (name) => `reshape(${name}, newshape=[-1, ${side}, ${side}])`;
  const rows = (name) => `reshape(${name}, newshape=[${side}, -1])`;
  const swapped = (a, b) => shape.map((_, i) => (i === a ? b : i === b ? a : i));
  const windowed = (make) => make(`${rank - 2}d`, `padding=${spatial(side >> 1)}`, ...pick(...LAYOUTS[rank]));
  const calls = [
    () => `${pick("add", "subtract", "multiply", "maximum")}(${any()}, ${any()})`,
    () => `${pick("add", "multiply", "minimum")}(${any()}, ${pick(any(), "%p3", "0.5f")})`,
    () => `${pick("nn.relu", "tanh", "sigmoid", "negative")}(${any()})`,
    () => `nn.bias_add(${any()}, ${pick("%p3", "reverse(%p3, axis=0)")}, axis=${axis()})`,
    () => `nn.batch_norm(${any()}, %p3, %p3, %p3, abs(%p3), axis=${axis()}, epsilon=0.5f).0`,
    () => `transpose(${any()}, axes=[${swapped(axis(), axis())}])`,
    () => `reverse(${any()}, axis=${axis()})`,
    () => spread(`strided_slice(${any()}, begin=[-1], end=[${side}], strides=[1], axes=[${axis()}])`),
    () => spread(`${pick("mean", "sum")}(${any()}, axis=[${axis()}], keepdims=True)`),
    () => `nn.softmax(${any()}, axis=${axis()})`,
    () => `nn.layer_norm(${any()}, %p3, %p3, axis=${axis()}, epsilon=0.5f)`,
    () =>
      `tanh(${whole(`nn.batch_matmul(${stacked(any())}, ${stacked(any())}, transpose_b=${pick("True", "False")})`)})`,
    () =>
      `tanh(${whole(`nn.matmul(nn.dense(${rows(any())}, ${rows(any())}, units=None), ${rows(any())}, units=None)`)})`,
    () =>
      windowed(
        (suffix, padding, data, kernel) =>
          `tanh(nn.conv${suffix}(${any()}, ${any()}, ${padding}, data_layout="${data}", kernel_layout="${kernel}"))`,
      ),
    () =>
      windowed(
        (suffix, padding, data) =>
          `nn.${pick("max", "avg")}_pool${suffix}(${any()}, pool_size=${spatial(side)}, ${padding}, layout="${data}")`,
      ),
    () => `(fn (%a${names.length}: ${typeText(shape)}) { add(%a${names.length}, ${any()}) })(${any()})`,
    () => `(${any()}, ${any()}).${between(0, 1)}`,
  ];
  const lines = Array.from({ length: 10 }, (_, i) => {
    const line = `%${i} = ${pick(calls[0], pick(...calls), pick(...calls), pick(...calls))()}`;
    names.push(`%${i}`);
    return line;
  });
  return programText(parameters, [...lines, `(%9, ${pick(...names)})`]);
}
