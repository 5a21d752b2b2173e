// Seeded random networks over the operators that have SIMD kernels.
import { programText, typeText } from "./programs.mjs";

/** `pick` and `between` from a 32-bit seed. */
export function chooser(seed) {
  let state = seed;
  const between = (least, most) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return least + Math.floor((state / 2 ** 32) * (most - least + 1));
  };
  return { between, pick: (...options) => options[between(0, options.length - 1)] };
}

class Network {
  parameters = {};
  lines = [];

  constructor(seed) {
    Object.assign(this, chooser(seed));
  }

  parameter(shape, dtype) {
    const name = `p${Object.keys(this.parameters).length}`;
    this.parameters[name] = typeText(shape, dtype);
    return `%${name}`;
  }

  add(call, shape) {
    this.lines.push(`%${this.lines.length} = ${call}`);
    return { name: `%${this.lines.length - 1}`, shape };
  }

  /** A window that fits the two spatial axes. */
  window(x, sizes) {
    const size = [0, 1].map(() => this.pick(...sizes));
    const plain = this.pick(true, false);
    const [stride, dilation] = [0, 1].map(() => size.map(() => (plain ? 1 : this.between(1, 2))));
    const span = size.map((taps, i) => (taps - 1) * dilation[i] + 1);
    const before = size.map((taps) => this.between(0, taps >> 1));
    const after = size.map((taps, i) => Math.max(this.between(0, taps >> 1), span[i] - x.shape[2 + i] - before[i]));
    const output = span.map((reach, i) => Math.floor((x.shape[2 + i] + before[i] + after[i] - reach) / stride[i]) + 1);
    return {
      size,
      stride,
      span,
      before,
      after,
      output,
      text: `strides=[${stride}], dilation=[${dilation}], padding=[${[...before, ...after]}]`,
    };
  }

  convolution(x) {
    const [batch, channels] = x.shape;
    const groups = this.pick(1, 1, channels, channels % 2 ? 1 : 2);
    const outputs = groups === channels ? channels * this.pick(1, 1, 2) : groups * this.pick(1, 3, 8, 13, 32, 36);
    const { size, output, text } = this.window(x, this.pick([3], [3], [1], [1, 2, 3, 5], [7]));
    const weights = this.parameter([outputs, channels / groups, ...size]);
    return this.add(`nn.conv2d(${x.name}, ${weights}, groups=${groups}, ${text})`, [batch, outputs, ...output]);
  }

  transposedConvolution(x) {
    const [batch, channels, ...image] = x.shape;
    const [size, stride] = [this.between(2, 3), image[0] > 10 ? 1 : 2];
    const groups = channels % 2 ? 1 : this.pick(1, 2);
    const outputs = this.pick(1, 5, 8);
    const weights = this.parameter([channels, outputs, size, size]);
    const call = `nn.conv2d_transpose(${x.name}, ${weights}, groups=${groups}, strides=[${stride}, ${stride}], padding=[1, 0, 0, 1])`;
    return this.add(call, [batch, outputs * groups, ...image.map((extent) => (extent - 1) * stride + size - 1)]);
  }

  pool(x) {
    const { size, output, text } = this.window(x, [2, 3, 4]);
    const call = this.pick(
      `nn.max_pool2d(${x.name}, pool_size=[${size}], ${text})`,
      `nn.avg_pool2d(${x.name}, pool_size=[${size}], count_include_pad=${this.pick("True", "False")}, ${text})`,
    );
    // A window of nothing but padding has the lowest float as its maximum, which would overflow what follows.
    const pooled = this.add(call, [...x.shape.slice(0, 2), ...output]);
    return this.add(`clip(${pooled.name}, a_min=-9f, a_max=9f)`, pooled.shape);
  }

  elementwise(x) {
    const channels = () => this.parameter([x.shape[1]]);
    const other = () => this.parameter(x.shape.map((extent) => this.pick(1, extent)).slice(this.between(0, 3)));
    const call = this.pick(
      () => `${this.pick("nn.relu", "sigmoid", "tanh", "erf", "abs", "negative")}(${x.name})`,
      () => `${this.pick("add", "subtract", "multiply", "divide", "maximum", "minimum")}(${x.name}, ${other()})`,
      () => `${this.pick("nn.bias_add", "nn.prelu")}(${x.name}, ${channels()})`,
      () => `nn.batch_norm(${x.name}, ${channels()}, ${channels()}, ${channels()}, ${channels()}).0`,
      () => `nn.leaky_relu(${x.name}, alpha=0.1f)`,
      () => `exp(clip(${x.name}, a_min=-2f, a_max=1f))`,
      () => `power(tanh(${x.name}), ${this.pick("2f", "3f", "4f")})`,
      () => `where(${this.parameter(x.shape.slice(2), "bool")}, ${x.name}, -1f)`,
    );
    return this.add(call(), x.shape);
  }

  residual(x) {
    return this.add(`add(${this.elementwise(x).name}, ${x.name})`, x.shape);
  }

  lanes(x) {
    const axis = this.between(0, 3);
    const axes = [0, 1, 2, 3].filter((other) => other === axis || this.pick(true, false));
    const affine = (on) => `${this.parameter([x.shape[on]])}, ${this.parameter([x.shape[on]])}`;
    const over = `axis=[${axes}], keepdims=True`;
    const call = this.pick(
      () => `nn.softmax(${x.name}, axis=${axis})`,
      () => `nn.layer_norm(${x.name}, ${affine(axis)}, axis=${axis}, epsilon=0.1f)`,
      () => `nn.instance_norm(${x.name}, ${affine(1)}, epsilon=0.1f)`,
      () => `subtract(${x.name}, mean(${x.name}, ${over}))`,
      () => `add(${x.name}, tanh(variance(${x.name}, mean(${x.name}, ${over}), ${over})))`,
    );
    return this.add(call(), x.shape);
  }

  transposition(x) {
    const order = this.pick([0, 1, 3, 2], [0, 2, 1, 3], [0, 3, 1, 2]);
    return this.add(
      `transpose(${x.name}, axes=[${order}])`,
      order.map((axis) => x.shape[axis]),
    );
  }

  product(x) {
    const [batch, heads, rows, depth] = x.shape;
    const columns = this.pick(1, 7, 8, 20);
    const stacked = `reshape(${x.name}, newshape=[${batch * heads}, ${rows}, ${depth}])`;
    const call = this.pick(
      () => `nn.dense(${x.name}, transpose(${this.parameter([depth, columns])}), units=None)`,
      () => `nn.batch_matmul(${stacked}, ${this.parameter([batch * heads, columns, depth])}, transpose_b=True)`,
      () => `nn.batch_matmul(${stacked}, ${this.parameter([1, depth, columns])})`,
    );
    const shape = [batch, heads, rows, columns];
    return this.add(`reshape(${this.add(call()).name}, newshape=[${shape}])`, shape);
  }
}

function randomImage(network) {
  const shape = [network.pick(1, 1, 2), network.pick(1, 3, 6, 32, 40), network.between(3, 17), network.between(3, 17)];
  return { name: network.parameter(shape), shape };
}

/** One layer of the kind that a method of Network makes, on the image `p0`. */
export function randomLayer(seed, kind) {
  const network = new Network(seed);
  const { name } = network[kind](randomImage(network));
  return programText(network.parameters, [...network.lines, name]);
}

export function randomNetwork(seed) {
  const network = new Network(seed);
  let x = randomImage(network);
  const heavy = [
    "convolution",
    "convolution",
    "convolution",
    "transposedConvolution",
    "product",
    "pool",
    "lanes",
    "transposition",
  ];
  for (let block = 0; block < 3; block++) {
    x = network[network.pick(...heavy)](x);
    for (let extra = network.between(0, 3); extra > 0; extra--)
      x = network[network.pick("elementwise", "elementwise", "residual")](x);
  }
  return programText(network.parameters, [...network.lines, `negative(${x.name})`]);
}

export function randomQuantizedLayer(seed) {
  const network = new Network(seed);
  const { pick, between } = network;
  const [data, weight, result] = [0, 1, 2].map(() => pick("int8", "uint8"));
  const channels = pick(1, 3, 6, 17);
  const groups = pick(1, channels, channels % 3 ? 1 : 3);
  const outputs = groups * pick(1, 1, 5, 9);
  const size = pick(1, 3, 5);
  const x = network.parameter([pick(1, 2), between(5, 9), between(5, 9), channels], data);
  const points = `${between(-9, 130)}, ${pick(0, 3, 128)}, 0.5f, 0.5f`;
  const sums = pick(
    () =>
      `qnn.dense(${x}, ${network.parameter([outputs, channels], weight)}, ${points}, units=${outputs}, out_dtype="int32")`,
    () =>
      `qnn.conv2d(${x}, ${network.parameter([outputs, channels / groups, size, size], weight)}, ${points}, groups=${groups}, channels=${outputs}, ` +
      `kernel_size=[${size}, ${size}], strides=[${pick(1, 2)}, 1], padding=[${pick(0, 1)}, 1], data_layout="NHWC", out_dtype="int32")`,
  )();
  const scale = pick(
    () => network.parameter([outputs]),
    () => pick("0.00003f", "0.0001953125f", "0.3f"),
  )();
  return programText(network.parameters, [
    `%0 = ${sums}`,
    `%1 = nn.bias_add(%0, ${network.parameter([outputs], "int32")}, axis=3)`,
    `%2 = qnn.requantize(%1, ${scale}, ${pick(0, 77)}, 0.025f, ${between(-20, 20)}, axis=3, out_dtype="${result}")`,
    "clip(%2, a_min=-100f, a_max=90f)",
  ]);
}
