// The benchmarks. Each prints a Markdown table.
import { readdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { ToolError } from "../tools/lib/process.js";
import type { Host } from "./hosts.js";
import type { Trial } from "./measure.js";
import { measurePage } from "./page.js";

export interface Settings {
  host: Host;
  networks: string[];
  rounds: number;
}

interface Comparison {
  speedUp: number;
  text: string;
}

const USUAL: Omit<Trial, "network"> = { job: "forward", batch: 1, depth: 1, threads: 1, simd: "relaxed" };

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];
const geometricMean = (values: number[]) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
const printRow = (...cells: string[]) => console.log(`| ${cells.join(" | ")} |`);

function printHeader(...cells: string[]): void {
  printRow(...cells);
  printRow(...cells.map(() => "---"));
}

/** The engines take turns, so that a busy machine slows both. A result that differs from the peer's is an error. */
async function compare({ host, rounds }: Settings, trial: Trial): Promise<Comparison> {
  const times: [number, number][] = [];
  for (let round = 0; round < rounds; round++) {
    const own = await host.call("measure", false, host.ownUrl, trial);
    const peer = await host.call("measure", true, host.peerUrl, trial);
    const scale = Math.max(...peer.sample.map(Math.abs));
    if (!peer.sample.every((value, i) => Math.abs(value - own.sample[i]) <= 1e-3 * scale)) {
      throw new ToolError(`The engines' results differ for ${JSON.stringify(trial)}.`);
    }
    times.push([own.ms, peer.ms]);
  }
  const own = median(times.map(([ms]) => ms));
  const speedUp = median(times.map(([ours, theirs]) => theirs / ours));
  return { speedUp, text: `${own.toFixed(own < 100 ? 1 : 0)} ms, ${speedUp.toFixed(2)}x` };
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
  peak,
  chain,
  compare: comparison,
  size,
  page,
};
