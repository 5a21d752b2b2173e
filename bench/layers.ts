// Layers, in the form that PyTorch's exporter gives them.
import { type Flow, Graph } from "./graph.js";

/** How far from zero the weights of a product lie. */
export const spreadFor = (x: Flow) => Math.sqrt(2 / x.channels);

export class Layers extends Graph {
  /** What fills the place of a convolution's or a product's weights, whose output channels lie along `_axis`. */
  filter(shape: number[], spread: number, _axis: number): string {
    return this.weights(shape, spread);
  }

  /** Of a convolution. */
  bias(channels: number): string {
    return this.weights([channels], 0.1);
  }

  conv(x: Flow, channels: number, size: number, stride = 1, group = 1, pad = size === stride ? 0 : size >> 1): Flow {
    const shape = [channels, x.channels / group, size, size];
    const weights = [this.filter(shape, Math.sqrt(4 / (shape[1] * size * size)), 0), this.bias(channels)];
    const attributes = { kernel_shape: [size, size], strides: [stride, stride], pads: [pad, pad, pad, pad], group };
    return { ...this.apply("Conv", x, weights, attributes), channels };
  }

  /** A 1x1 convolution whose weights are `gain` times the usual size. */
  project(x: Flow, channels: number, gain: number): Flow {
    const filter = this.filter([channels, x.channels, 1, 1], gain * Math.sqrt(4 / x.channels), 0);
    const attributes = { kernel_shape: [1, 1], strides: [1, 1], pads: [0, 0, 0, 0], group: 1 };
    return { ...this.apply("Conv", x, [filter, this.bias(channels)], attributes), channels };
  }

  depthwise(x: Flow, size: number, stride = 1): Flow {
    return this.conv(x, x.channels, size, stride, x.channels);
  }

  maxPool(x: Flow): Flow {
    return this.apply("MaxPool", x, [], { kernel_shape: [3, 3], strides: [2, 2], pads: [1, 1, 1, 1] });
  }

  product(x: Flow, channels: number): Flow {
    return { ...this.apply("MatMul", x, [this.filter([x.channels, channels], spreadFor(x), 1)]), channels };
  }

  linear(x: Flow, channels: number): Flow {
    return this.apply("Add", this.product(x, channels), [this.weights([channels], 0.1)]);
  }

  classifier(x: Flow): Flow {
    return this.linear(this.apply("Flatten", this.apply("GlobalAveragePool", x)), 1000);
  }

  add(x: Flow, other: Flow): Flow {
    return this.apply("Add", x, [other.name]);
  }

  relu(x: Flow): Flow {
    return this.apply("Relu", x);
  }

  relu6(x: Flow): Flow {
    return this.apply("Clip", x, [this.scalar(0), this.scalar(6)]);
  }

  swish(x: Flow): Flow {
    return this.apply("Mul", x, [this.apply("Sigmoid", x).name]);
  }

  gelu(x: Flow): Flow {
    const erf = this.apply("Erf", this.apply("Div", x, [this.scalar(Math.SQRT2)]));
    return this.apply("Mul", this.apply("Mul", x, [this.apply("Add", erf, [this.scalar(1)]).name]), [this.scalar(0.5)]);
  }

  layerNorm(x: Flow): Flow {
    return this.apply("LayerNormalization", x, [this.weights([x.channels], 0.1, 1), this.weights([x.channels], 0.1)]);
  }

  reshape(x: Flow, shape: number[]): Flow {
    return this.apply("Reshape", x, [this.integers(shape)]);
  }

  transpose(x: Flow, perm: number[]): Flow {
    return this.apply("Transpose", x, [], { perm });
  }

  squeezeAndExcite(x: Flow, squeezed: number): Flow {
    const summary = this.swish(this.conv(this.apply("GlobalAveragePool", x), squeezed, 1));
    return this.apply("Mul", x, [this.apply("Sigmoid", this.conv(summary, x.channels, 1)).name]);
  }

  /** `mask` is added to the scores. */
  attention(x: Flow, heads: number, mask?: string): Flow {
    const split = (perm: number[]) => this.transpose(this.reshape(this.linear(x, x.channels), [0, 0, heads, -1]), perm);
    const products = this.apply("MatMul", split([0, 2, 1, 3]), [split([0, 2, 3, 1]).name]);
    const scores = this.apply("Div", products, [this.scalar(Math.sqrt(x.channels / heads))]);
    const shares = this.apply("Softmax", mask ? this.apply("Add", scores, [mask]) : scores);
    const mixed = this.transpose(this.apply("MatMul", shares, [split([0, 2, 1, 3]).name]), [0, 2, 1, 3]);
    return this.linear(this.reshape(mixed, [0, 0, -1]), x.channels);
  }

  perceptron(x: Flow): Flow {
    return this.linear(this.gelu(this.linear(x, 4 * x.channels)), x.channels);
  }

  transformerBlock(x: Flow, heads: number, mask?: string): Flow {
    const attended = this.add(x, this.attention(this.layerNorm(x), heads, mask));
    return this.add(attended, this.perceptron(this.layerNorm(attended)));
  }
}
