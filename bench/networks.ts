// Networks of the usual kinds, at their usual sizes. `depth` multiplies the number of blocks.
import type { Flow } from "./graph.js";
import type { Layers } from "./layers.js";
import { PRECISIONS, type Precision } from "./precisions.js";
import { vocoder } from "./vocoder.js";

interface Network {
  input: number[];
  /** Among the extents of `input`. */
  channelAxis: number;
  build(net: Layers, input: Flow, depth: number): void;
}

/** Each stage's channels, blocks and first stride, and what else its blocks need. */
type Stage = [channels: number, blocks: number, stride: number, ...rest: number[]];

function stages(
  first: Flow,
  list: Stage[],
  depth: number,
  block: (x: Flow, channels: number, stride: number, rest: number[]) => Flow,
): Flow {
  let x = first;
  for (const [channels, blocks, stride, ...rest] of list) {
    for (let i = 0; i < blocks * depth; i++) x = block(x, channels, i === 0 ? stride : 1, rest);
  }
  return x;
}

function invertedResiduals(net: Layers, input: Flow, depth: number, list: Stage[], excites: boolean): void {
  const activate = (x: Flow) => (excites ? net.swish(x) : net.relu6(x));
  const features = stages(
    activate(net.conv(input, 32, 3, 2)),
    list,
    depth,
    (x, channels, stride, [expansion, size = 3]) => {
      const wide = activate(
        net.depthwise(expansion === 1 ? x : activate(net.conv(x, x.channels * expansion, 1)), size, stride),
      );
      const adds = stride === 1 && channels === x.channels;
      // Undamped, hundreds of random blocks magnify rounding until no two engines agree.
      const narrow = net.project(
        excites ? net.squeezeAndExcite(wide, x.channels / 4) : wide,
        channels,
        adds ? 1 / depth : 1,
      );
      return adds ? net.add(x, narrow) : narrow;
    },
  );
  net.classifier(activate(net.conv(features, 1280, 1)));
}

function shuffleBlock(net: Layers, x: Flow, channels: number, stride: number, [side]: number[]): Flow {
  const half = channels / 2;
  const slice = (from: number) => ({
    ...net.apply(
      "Slice",
      x,
      [[from], [from + half], [1]].map((list) => net.integers(list)),
    ),
    channels: half,
  });
  const branch = (from: Flow) => net.relu(net.conv(net.depthwise(from, 3, stride), half, 1));
  const left = stride === 1 ? slice(0) : branch(x);
  const right = branch(net.relu(net.conv(stride === 1 ? slice(half) : x, half, 1)));
  const groups = net.reshape(net.apply("Concat", left, [right.name], { axis: 1 }), [0, 2, half, side, side]);
  return { ...net.reshape(net.transpose(groups, [0, 2, 1, 3, 4]), [0, channels, side, side]), channels };
}

function transformer(net: Layers, first: Flow, blocks: number, heads: number, mask?: string): Flow {
  return net.layerNorm(stages(first, [[0, blocks, 1]], 1, (x) => net.transformerBlock(x, heads, mask)));
}

const IMAGE = { input: [3, 224, 224], channelAxis: 0 };
const TOKENS = 128;

// biome-ignore format: the tables of stages read best on one line each.
export const NETWORKS: Record<string, Network> = {
  mobilenetv2: {
    ...IMAGE,
    build(net, input, depth) {
      invertedResiduals(net, input, depth, [[16, 1, 1, 1], [24, 2, 2, 6], [32, 3, 2, 6], [64, 4, 2, 6], [96, 3, 1, 6], [160, 3, 2, 6], [320, 1, 1, 6]], false);
    },
  },
  resnet18: {
    ...IMAGE,
    build(net, input, depth) {
      const stem = net.maxPool(net.relu(net.conv(input, 64, 7, 2)));
      net.classifier(stages(stem, [[64, 2, 1], [128, 2, 2], [256, 2, 2], [512, 2, 2]], depth, (x, channels, stride) => {
        const residual = net.conv(net.relu(net.conv(x, channels, 3, stride)), channels, 3);
        return net.relu(net.add(residual, stride === 1 ? x : net.conv(x, channels, 1, stride)));
      }));
    },
  },
  encoder: {
    input: [TOKENS, 384],
    channelAxis: 1,
    build(net, input, depth) {
      transformer(net, input, 6 * depth, 12);
    },
  },
  efficientnet: {
    ...IMAGE,
    build(net, input, depth) {
      const list: Stage[] = [[16, 1, 1, 1, 3], [24, 2, 2, 6, 3], [40, 2, 2, 6, 5], [80, 3, 2, 6, 3], [112, 3, 1, 6, 5], [192, 4, 2, 6, 5], [320, 1, 1, 6, 3]];
      invertedResiduals(net, input, depth, list, true);
    },
  },
  shufflenet: {
    ...IMAGE,
    build(net, input, depth) {
      const stem = net.maxPool(net.relu(net.conv(input, 24, 3, 2)));
      const features = stages(stem, [[116, 4, 2, 28], [232, 8, 2, 14], [464, 4, 2, 7]], depth, (...block) => shuffleBlock(net, ...block));
      net.classifier(net.relu(net.conv(features, 1024, 1)));
    },
  },
  convnext: {
    ...IMAGE,
    build(net, input, depth) {
      net.classifier(stages(input, [[48, 2, 4], [96, 2, 2], [192, 6, 2], [384, 2, 2]], depth, (from, channels, stride) => {
        const x = stride === 1 ? from : net.conv(from, channels, stride, stride);
        const mixed = net.perceptron(net.layerNorm(net.transpose(net.depthwise(x, 7), [0, 2, 3, 1])));
        return net.add(net.transpose(mixed, [0, 3, 1, 2]), x);
      }));
    },
  },
  vit: {
    ...IMAGE,
    build(net, input, depth) {
      const patches = net.transpose(net.reshape(net.conv(input, 192, 16, 16), [0, 192, -1]), [0, 2, 1]);
      transformer(net, patches, 12 * depth, 3);
    },
  },
  decoder: {
    input: [TOKENS, 256],
    channelAxis: 1,
    build(net, input, depth) {
      const future = Float32Array.from({ length: TOKENS * TOKENS }, (_, i) => (i % TOKENS > i / TOKENS ? -Infinity : 0));
      net.linear(transformer(net, input, 6 * depth, 4, net.floats([TOKENS, TOKENS], future)), 4096);
    },
  },
};

function resNet50(net: Layers, input: Flow): void {
  const stem = net.maxPool(net.relu(net.conv(input, 64, 7, 2)));
  const list: Stage[] = [
    [64, 3, 1],
    [128, 4, 2],
    [256, 6, 2],
    [512, 3, 2],
  ];
  const features = stages(stem, list, 1, (x, channels, stride) => {
    const narrow = net.relu(net.conv(net.relu(net.conv(x, channels, 1)), channels, 3, stride));
    const shortcut = x.channels === 4 * channels ? x : net.conv(x, 4 * channels, 1, stride);
    return net.relu(net.add(net.conv(narrow, 4 * channels, 1), shortcut));
  });
  net.classifier(features);
}

/** Each of these serves one suite: that of the inspector, and that of the precisions. */
const OTHER_NETWORKS: Record<string, Network> = {
  resnet50: { ...IMAGE, build: resNet50 },
  vocoder: { input: [80, 64], channelAxis: 0, build: vocoder },
};

/** Its input is called `input`, and its result is the last of its tensors. Both are float32. */
export function buildNetwork(name: string, batch: number, depth: number, precision: Precision = "float32") {
  const { input, channelAxis, build } = NETWORKS[name] ?? OTHER_NETWORKS[name];
  const net = PRECISIONS[precision].begin();
  const shape = [batch, ...input];
  const given = net.declareInput("input", "float32", shape);
  const isHalf = net.float === "float16";
  build(net, { name: isHalf ? net.cast(given, "float16") : given, channels: input[channelAxis] }, depth);
  if (isHalf) net.cast(net.tensors[net.tensors.length - 1], "float32");
  return { net, shape };
}
