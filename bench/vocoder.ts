// A vocoder of HiFi-GAN's form, which turns a spectrogram into sound by 1-D convolutions.
import type { Flow } from "./graph.js";
import type { Layers } from "./layers.js";

function conv(net: Layers, x: Flow, channels: number, size: number, dilation = 1): Flow {
  const weights = [net.filter([channels, x.channels, size], Math.sqrt(3 / (x.channels * size)), 0), net.bias(channels)];
  const pad = dilation * (size >> 1);
  const attributes = { kernel_shape: [size], dilations: [dilation], pads: [pad, pad] };
  return { ...net.apply("Conv", x, weights, attributes), channels };
}

function upsample(net: Layers, x: Flow, stride: number): Flow {
  const channels = x.channels / 2;
  const weights = [net.filter([x.channels, channels, 2 * stride], Math.sqrt(1 / x.channels), 1), net.bias(channels)];
  const attributes = { kernel_shape: [2 * stride], strides: [stride], pads: [stride / 2, stride / 2] };
  return { ...net.apply("ConvTranspose", x, weights, attributes), channels };
}

export function vocoder(net: Layers, spectrogram: Flow): void {
  const activate = (x: Flow) => net.apply("LeakyRelu", x, [], { alpha: { float: 0.1 } });
  const residuals = (first: Flow, size: number) =>
    [1, 3, 5].reduce((x, dilation) => {
      const dilated = conv(net, activate(x), x.channels, size, dilation);
      return net.add(conv(net, activate(dilated), x.channels, size), x);
    }, first);
  let x = conv(net, spectrogram, 128, 7);
  for (const stride of [8, 8, 2, 2]) {
    const longer = upsample(net, activate(x), stride);
    const sum = [3, 7, 11].map((size) => residuals(longer, size)).reduce((a, b) => net.add(a, b));
    x = net.apply("Div", sum, [net.scalar(3)]);
  }
  net.apply("Tanh", conv(net, activate(x), 1, 7));
}
