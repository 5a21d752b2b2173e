// npm run bench [-- [--chromium] [--network NAME]... [--rounds N] [--layers N] [--no-build] SUITE...]
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { DECODER } from "../../bench/decoder.js";
import { chromiumHost, nodeHost } from "../../bench/hosts.js";
import { NETWORKS } from "../../bench/networks.js";
import { SUITES } from "../../bench/suites.js";
import { ToolError } from "../lib/process.js";
import { buildAll } from "./build.js";

/** The suites that are slow, or about the runtime and not the kind of layer, run on the first few networks. */
const USUAL_NETWORKS = 3;

function checked(names: string[], known: object, what: string): string[] {
  const unknown = names.find((name) => !Object.hasOwn(known, name));
  if (unknown) throw new ToolError(`There is no ${what} ${unknown}. Choose from ${Object.keys(known).join(", ")}.`);
  return names;
}

function countFrom(text: string, option: string): number {
  const count = Number(text);
  if (!Number.isInteger(count) || count < 1) throw new ToolError(`${option} takes a count, not ${text}.`);
  return count;
}

export async function main(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      chromium: { type: "boolean" },
      network: { type: "string", multiple: true },
      rounds: { type: "string", default: "3" },
      layers: { type: "string", default: `${DECODER.layers}` },
      "no-build": { type: "boolean" },
    },
  });
  const suites = checked(positionals.length > 0 ? positionals : Object.keys(SUITES), SUITES, "suite");
  const chosen = values.network && checked(values.network, NETWORKS, "network");
  const rounds = countFrom(values.rounds, "--rounds");
  const layers = countFrom(values.layers, "--layers");
  if (!values["no-build"]) await buildAll({});

  const host = await (values.chromium ? chromiumHost() : nodeHost());
  console.log(
    `${host.name} on ${cpus().length} cores of ${cpus()[0]?.model}. Our time, and the speed-up over onnxruntime-web.`,
  );
  try {
    for (const suite of suites) {
      console.log(`\n## ${suite}\n`);
      const networks = chosen ?? Object.keys(NETWORKS).slice(0, suite === "forward" ? undefined : USUAL_NETWORKS);
      await SUITES[suite]({ host, networks, rounds, layers });
    }
  } finally {
    await host.close();
  }
}
