// The benchmarks. Each prints a Markdown table.
import { readdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { ToolError } from "../tools/lib/process.js";
import type { Host } from "./hosts.js";
import type { Trial } from "./measure.js";
import { measurePage } from "./page.js";
import { PRECISIONS, type Precision } from "./precisions.js";
import { type Measurement, median } from "./timing.js";

export interface Settings {
  host: Host;
  networks: string[];
  rounds: number;
  /** Of the language model. */
  layers: number;
}

interface Comparison<Own = Measurement> {
  /** Of the last round, with the median time. */
  own: Own;
  speedUp: number;
  text: string;
}

const USUAL: Omit<Trial, "network"> = {
  precision: "float32",
  job: "forward",
  batch: 1,
  depth: 1,
  threads: 1,
  simd: "relaxed",
};

const GENERATIONS: [Precision, cachedTokens: number][] = [
  ["float32", 32],
  ["float16", 32],
  ["int8", 32],
  ["4-bit", 32],
  ["4-bit and float16", 32],
  ["4-bit", 1000],
];

const DEPLOYED: [network: string, Precision][] = [
  ["resnet18", "QDQ"],
  ["encoder", "int8"],
  ["encoder", "float16"],
  ["mobilenetv2", "float16"],
  ["vocoder", "float32"],
];

const SEARCHES = [
  ["resnet18", "int8", 32],
  ["encoder", "float16", 8],
] as const;

const geometricMean = (values: number[]) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
const printRow = (...cells: string[]) => console.log(`| ${cells.join(" | ")} |`);

function printHeader(...cells: string[]): void {
  printRow(...cells);
  printRow(...cells.map(() => "---"));
}

/** The engines take turns, so that a busy machine slows both. A result that differs from the peer's is an error. */
async function takeTurns<Own extends Measurement>(
  { host, rounds }: Settings,
  trial: { precision: Precision },
  measure: (isPeer: boolean, url: string) => Promise<Own>,
): Promise<Comparison<Own>> {
  const turns: [own: Own, peer: Own][] = [];
  while (turns.length < rounds) {
    const own = await measure(false, host.ownUrl);
    const peer = await measure(true, host.peerUrl);
    const scale = Math.max(...peer.sample.map(Math.abs));
    // JSON turns a NaN into null.
    const error = Math.max(...peer.sample.map((value, i) => Math.abs((value ?? NaN) - (own.sample[i] ?? NaN)))) / scale;
    if (!(error <= PRECISIONS[trial.precision].tolerance)) {
      throw new ToolError(`The engines' results differ by ${error} of the largest for ${JSON.stringify(trial)}.`);
    }
    turns.push([own, peer]);
  }
  const ms = median(turns.map(([own]) => own.ms));
  const speedUp = median(turns.map(([own, peer]) => peer.ms / own.ms));
  return {
    own: { ...turns[rounds - 1][0], ms },
    speedUp,
    text: `${ms.toFixed(ms < 100 ? 1 : 0)} ms, ${speedUp.toFixed(2)}x`,
  };
}

function compare(settings: Settings, trial: Trial): Promise<Comparison> {
  return takeTurns(settings, trial, (isPeer, url) => settings.host.call("measure", isPeer, url, trial));
}

async function compareAll(settings: Settings, columns: Record<string, Partial<Trial>>): Promise<void> {
  printHeader("Network", ...Object.keys(columns));
  const rows: Comparison[][] = [];
  for (const network of settings.networks) {
    const row: Comparison[] = [];
    for (const change of Object.values(columns)) row.push(await compare(settings, { ...USUAL, network, ...change }));
    printRow(network, ...row.map(({ text }) => text));
    rows.push(row);
  }
  printRow(
    "geometric mean",
    ...rows[0].map((_, i) => `${geometricMean(rows.map((row) => row[i].speedUp)).toFixed(2)}x`),
  );
}

async function generate(settings: Settings): Promise<void> {
  const { host, layers } = settings;
  const bandwidth = await host.call("measureBandwidth");
  const inMb = (bytes: number) => `${(bytes / 1e6).toFixed(0)} MB`;
  printHeader(
    "Precision",
    "Cached tokens",
    "A step",
    "Weights read",
    `Share of the bandwidth, ${bandwidth.toFixed(1)} GB a second`,
    "The model",
    "Memory in use",
  );
  for (const [precision, tokens] of GENERATIONS) {
    const trial = { precision, layers, tokens };
    const { own, text } = await takeTurns(settings, trial, (isPeer, url) =>
      host.call("measureGeneration", isPeer, url, trial),
    );
    const share = `${Math.round(own.weightBytes / own.ms / 1e4 / bandwidth)}%`;
    printRow(precision, `${tokens}`, text, inMb(own.weightBytes), share, inMb(own.modelBytes), inMb(own.usedBytes));
  }
}

async function precisions(settings: Settings): Promise<void> {
  const speedUps: number[] = [];
  const report = (network: string, precision: Precision, { speedUp, text }: Comparison) => {
    printRow(network, precision, text);
    speedUps.push(speedUp);
  };
  printHeader("Network", "Precision", "forward");
  const prompt = { precision: "4-bit", layers: settings.layers, tokens: 32 } as const;
  const readPrompt = (isPeer: boolean, url: string) => settings.host.call("measurePrompt", isPeer, url, prompt);
  report(`a prompt of ${prompt.tokens} tokens`, prompt.precision, await takeTurns(settings, prompt, readPrompt));
  for (const [network, precision] of DEPLOYED) {
    report(network, precision, await compare(settings, { ...USUAL, network, precision }));
  }
  printRow("geometric mean", "", `${geometricMean(speedUps).toFixed(2)}x`);
}

async function peak({ host, networks }: Settings): Promise<void> {
  const most = await host.call("measurePeak", host.ownUrl);
  printHeader("Network", "G multiply-adds", `Share of the peak, ${most.toFixed(1)} G a second`);
  for (const network of networks) {
    const { ms, multiplyAdds } = await host.call("measure", false, host.ownUrl, { ...USUAL, network });
    printRow(network, (multiplyAdds / 1e9).toFixed(2), `${Math.round(multiplyAdds / ms / 1e4 / most)}%`);
  }
}

async function chain({ host }: Settings): Promise<void> {
  const [short, long] = await host.call("measureChain", host.ownUrl, [10_000, 100_000]);
  printHeader("10,000 nodes", "100,000 nodes", "Ratio");
  printRow(`${short.toFixed(0)} ms`, `${long.toFixed(0)} ms`, (long / short).toFixed(1));
}

async function comparison({ host, networks }: Settings): Promise<void> {
  printHeader("Network", "A run", "`compare`, in runs", "With `isolate`, in runs");
  for (const network of networks) {
    for (const depth of [1, 10]) {
      const { run, compare, isolate } = await host.call("measureComparison", host.ownUrl, network, depth);
      const name = depth === 1 ? network : `${network}, ${depth} times the blocks`;
      printRow(name, `${run.toFixed(0)} ms`, (compare / run).toFixed(1), (isolate / run).toFixed(1));
    }
  }
}

async function search({ host }: Settings): Promise<void> {
  printHeader("Network", "Target", "Inputs", "Layers", "Kept", "A run", "`choosePrecision`", "In runs for each input");
  for (const [network, target, inputs] of SEARCHES) {
    const { layers, kept, run, search } = await host.call("measureSearch", host.ownUrl, network, target, inputs);
    const times = [`${run.toFixed(0)} ms`, `${(search / 1000).toFixed(0)} s`, (search / run / inputs).toFixed(0)];
    printRow(network, target, `${inputs}`, `${layers}`, `${kept}`, ...times);
  }
}

async function size(): Promise<void> {
  printHeader("File", "Gzipped");
  const own = readdirSync("dist/wasm")
    .filter((file) => file.endsWith(".wasm"))
    .map((file) => `dist/wasm/${file}`);
  for (const path of [...own, "node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.wasm"]) {
    printRow(path.replace(/.*\//, ""), `${(gzipSync(readFileSync(path)).length / 1e6).toFixed(2)} MB`);
  }
}

async function page({ rounds }: Settings): Promise<void> {
  const { selections, graphs, scriptBytes } = await measurePage(rounds);
  const inMs = (time: number) => `${time.toFixed(0)} ms`;
  const slow = selections.toSorted((a, b) => a - b)[Math.floor(0.95 * selections.length)];
  printHeader("The inspector", "Measured", "Aim");
  printRow(`Selecting a node of ResNet-50, median of ${selections.length}`, inMs(median(selections)), "100 ms");
  printRow("The same, 95th percentile and worst", `${inMs(slow)}, ${inMs(Math.max(...selections))}`, "");
  printRow("From opening 5,000 nodes to selecting one in the graph", inMs(median(graphs)), "3,000 ms");
  printRow("The page's script, gzipped", `${(scriptBytes / 1e3).toFixed(0)} kB`, "300 kB");
}

export const SUITES: Record<string, (settings: Settings) => Promise<void>> = {
  forward: (settings) => compareAll(settings, { forward: {} }),
  builds: (settings) => compareAll(settings, { "strict SIMD": { simd: "strict" }, "2 threads": { threads: 2 } }),
  jobs: (settings) =>
    compareAll(settings, { inspect: { job: "inspect" }, capture: { job: "capture" }, cold: { job: "cold" } }),
  scale: (settings) =>
    compareAll(settings, { usual: {}, "batch of 10": { batch: 10 }, "10 times the blocks": { depth: 10 } }),
  generate,
  precisions,
  peak,
  chain,
  compare: comparison,
  search,
  size,
  page,
};
