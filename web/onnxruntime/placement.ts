// Where each node of a file ran, from the placements that onnxruntime logs when it has optimised a session's graph.
import { type FileNode, tagsIn } from "./tagging.js";

/** A node of the optimised graph. `sources` are the file's nodes that its name was made from. */
interface Kernel {
  op: string;
  sources: number[];
  onGpu: boolean;
}

/** The second is WebGPU in older releases, such as 1.22. */
const GPU_PROVIDERS = ["WebGpuExecutionProvider", "JsExecutionProvider"];

/** These read only the shape or the dtype of their inputs from that place on. */
const FIRST_UNREAD_INPUT = new Map([
  ["Shape", 0],
  ["Size", 0],
  ["EyeLike", 0],
  ["CastLike", 1],
]);

/** The part of a line of the log that tells of placements, if it has one. */
export const placementIn = (line: string): string | undefined =>
  /VerifyEachNodeIsAssignedToAnEp\] (.*)/.exec(line)?.[1];

/** No kernel is listed if all are on the GPU. A log that cannot be read whole gives nothing. */
function readKernels(lines: string[]): Kernel[] | "all on the CPU" | undefined {
  const kernels: Kernel[] = [];
  let announced = 0;
  let onGpu = false;
  for (const line of lines) {
    const heading = /^ (All nodes|Node\(s\)) placed on \[(\w+)\]\. Number of nodes: (\d+)/.exec(line);
    const entry = /^ {2}(\w+) \((.*)\)/.exec(line);
    if (heading) {
      onGpu = GPU_PROVIDERS.includes(heading[2]);
      if (heading[1] === "All nodes") return onGpu ? [] : "all on the CPU";
      announced += Number(heading[3]);
    } else if (entry) kernels.push({ op: entry[1], sources: tagsIn(entry[2]), onGpu });
  }
  return announced > 0 && announced === kernels.length ? kernels : undefined;
}

/** The nodes whose results vary with the inputs' values. onnxruntime may compute any other on the CPU as it loads. */
function varyingNodes(nodes: FileNode[], inputs: string[]): Set<FileNode> {
  const tensors = new Set(inputs);
  const varying = new Set<FileNode>();
  for (const node of nodes) {
    if (!node.inputs.slice(0, FIRST_UNREAD_INPUT.get(node.op)).some((name) => tensors.has(name))) continue;
    varying.add(node);
    for (const name of node.outputs) tensors.add(name);
  }
  return varying;
}

/** Those of the `unlisted` nodes that lead to or from a kernel on the CPU, and so may have been fused into it. */
function besideCpu(nodes: FileNode[], unlisted: Set<FileNode>, onCpu: Set<FileNode>): Set<FileNode> {
  const found = new Set<FileNode>();
  for (const [order, from, to] of [
    [nodes, "inputs", "outputs"],
    [nodes.toReversed(), "outputs", "inputs"],
  ] as const) {
    const reached = new Set<string>();
    for (const node of order) {
      const isReached = unlisted.has(node) && node[from].some((name) => reached.has(name));
      if (isReached) found.add(node);
      if (isReached || onCpu.has(node)) for (const name of node[to]) reached.add(name);
    }
  }
  return found;
}

/**
 * A node without a kernel in its name was folded, fused, or expanded into other operators. It is on the GPU only if it
 * cannot have been folded, and no kernel on the CPU can have done its work.
 */
function gpuNodes(nodes: FileNode[], inputs: string[], kernels: Kernel[], onCpu: Set<FileNode>): FileNode[] {
  const listed = new Set(kernels.flatMap(({ sources }) => sources.map((index) => nodes[index])));
  const cpuKernels = kernels.filter(({ onGpu }) => !onGpu);
  const named = [...listed].filter((node) => !onCpu.has(node));
  if (cpuKernels.some(({ op, sources }) => nodes[sources[0]]?.op !== op))
    return named.filter(({ hasBodies }) => !hasBodies);
  const unlisted = new Set([...varyingNodes(nodes, inputs)].filter((node) => !listed.has(node)));
  const doubtful = besideCpu(nodes, unlisted, onCpu);
  // Of two nodes that compute the same, the optimiser keeps one.
  const cpuOps = new Set(cpuKernels.map(({ op }) => op));
  return [...named, ...[...unlisted].filter((node) => !doubtful.has(node) && !cpuOps.has(node.op))];
}

/** `webgpu` or `cpu`, by each node's name. A node whose place is not certain is left out. */
export function devicesOf(nodes: FileNode[], inputs: string[], placements: string[]): Record<string, string> {
  const kernels = readKernels(placements);
  if (!kernels) return {};
  if (kernels === "all on the CPU") return Object.fromEntries(nodes.map(({ name }) => [name, "cpu"]));
  const onCpu = new Set(kernels.flatMap(({ onGpu, sources }) => (onGpu ? [] : sources.map((index) => nodes[index]))));
  const onGpu = new Set(gpuNodes(nodes, inputs, kernels, onCpu));
  const elsewhere = new Set(nodes.filter((node) => !onGpu.has(node)).map(({ name }) => name));
  return Object.fromEntries([
    ...[...onGpu].filter(({ name }) => !elsewhere.has(name)).map(({ name }) => [name, "webgpu"]),
    ...[...onCpu].map(({ name }) => [name, "cpu"]),
  ]);
}
