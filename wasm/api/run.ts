// Checks a run's options, and drives it.

import { checkConstants } from "./binding/constants.js";
import { convertEntries } from "./binding/converting.js";
import { checkBeforeGenerating, checkOverrides, isNodeValue } from "./binding/leftovers.js";
import { offerInputs, type Remarks, settingsOf } from "./binding/records.js";
import { checkChoice, checkNodeName, checkOptions, checkSeed, describe, entriesOf, listOf, refuse } from "./checks.js";
import type { Engine } from "./engine.js";
import { RelayScopeError } from "./errors.js";
import { addEntries } from "./inputs.js";
import type { NativeModel, NativeRun, NativeRunOptions, NativeTrace } from "./native.js";
import type { Owned } from "./owned.js";
import { type Controls, checkControls, inSlices } from "./slices.js";
import { Trace } from "./trace.js";
import type { BindOptions, NodeInfo, NodeName, TensorRecord } from "./types.js";

export interface RunOptions extends BindOptions, Controls {
  /** The nodes that the trace can give, beside the outputs. By default `"all"`. */
  keep?: "all" | NodeName | RegExp | readonly (NodeName | RegExp)[];
  /** The nodes to take as the outputs. Only what they depend on is run. */
  until?: NodeName | readonly NodeName[];
  /** Values that replace nodes' own. */
  set?: TensorRecord;
  /** A seed from which to generate whatever has no value. */
  fill?: number;
  /** `"reference"` is slower, and gives the same bits on every machine. `"loops"` evaluates the lowered TIR. */
  kernels?: "fast" | "reference" | "loops";
  /** Bytes that the trace may hold, by default 1 GiB. What lies beyond is computed again when it is asked for. */
  memory?: number;
  /** An earlier trace of this model. Nodes with nothing changed upstream are taken from it and not run. */
  reuse?: Trace;
}

const OPTIONS = [
  "keep",
  "until",
  "set",
  "fill",
  "rename",
  "allowUnused",
  "kernels",
  "memory",
  "reuse",
  "signal",
  "onProgress",
] as const;

function matchingIndices(pattern: RegExp, nodes: readonly NodeInfo[]): number[] {
  // search() ignores the state that test() keeps in a global pattern.
  const matches = (name: string) => name.search(pattern) >= 0;
  const found = nodes.filter((node) => matches(node.name) || node.aliases.some(matches));
  if (found.length > 0) return found.map((node) => node.index);
  const known = nodes.map(({ name, layer, aliases }) => (layer === name ? aliases[0] : layer) ?? name);
  const names = [...new Set(known)].slice(0, 6);
  throw new RelayScopeError(
    "name",
    `keep has ${pattern}, which matches no node; the model has ${names.join(", ")} and so on`,
  );
}

function nativeOptionsOf(options: RunOptions, engine: Engine, nodes: () => readonly NodeInfo[]): NativeRunOptions {
  checkOptions(options, OPTIONS, "run");
  const { keep = "all", until, fill, kernels = "fast", memory, reuse } = options;
  checkChoice(kernels, ["fast", "reference", "loops"], "kernels");
  if (Array.isArray(until) && until.length === 0)
    refuse("until is an empty list; name at least one node, or leave it out");
  if (memory !== undefined && !(typeof memory === "number" && memory >= 0))
    refuse(`memory must be a number of bytes, but is ${describe(memory)}`);
  if (reuse !== undefined && !(reuse instanceof Trace && reuse.owned.engine === engine))
    refuse("reuse must be a trace of the same model");
  checkControls(options);
  const kept = keep === "all" ? [] : listOf<NodeName | RegExp>(keep);
  return {
    keep: keep === "all" ? null : kept.filter((item) => !(item instanceof RegExp)).map(checkNodeName),
    keepIfRun: kept.flatMap((item) => (item instanceof RegExp ? matchingIndices(item, nodes()) : [])),
    until: listOf(until).map(checkNodeName),
    fill: fill === undefined ? undefined : checkSeed(fill),
    fast: kernels === "fast",
    loops: kernels === "loops",
    memory,
    reuse: reuse?.owned.handle,
  };
}

async function finishRun(engine: Engine, run: NativeRun, options: RunOptions): Promise<Trace> {
  let trace: Trace | undefined;
  const advance = (milliseconds: number) => {
    const handle = engine.take(run.advance(milliseconds));
    trace = handle && new Trace(engine, handle);
    return trace !== undefined;
  };
  try {
    await inSlices("run", advance, () => engine.take(run.progress()), options);
    return trace as Trace;
  } catch (error) {
    trace?.dispose();
    throw error;
  } finally {
    run.delete();
  }
}

function beginRun(
  model: Owned<NativeModel>,
  remarks: Remarks,
  nodes: () => readonly NodeInfo[],
  inputs: TensorRecord,
  options: RunOptions,
): NativeRun {
  const { engine, handle } = model;
  const nativeOptions = nativeOptionsOf(options, engine, nodes);
  const settings = settingsOf(options);
  return engine.holding((hold) => {
    const offer = offerInputs(model, inputs, settings, hold);
    const replaced = entriesOf(options.set, "set");
    const ports = replaced.map(([name]) => ({ name, ...engine.take(handle.nodeType(name)) }));
    const set = addEntries(engine, hold(new engine.native.Record()), replaced, (index) => ports[index]);
    const notes = [...offer.notes, ...convertEntries(engine, set, ports)];
    const begun = engine.take(engine.native.beginRun(handle, offer.record, set, nativeOptions));
    try {
      for (const note of notes) begun.warn(note);
      if (settings.allowUnused) return begun;
      checkConstants(model, offer, replaced.length > 0 ? set : undefined);
      const unused = offer.unused.filter((leftover) => !isNodeValue(model, leftover));
      if (options.fill !== undefined)
        checkBeforeGenerating(model, [...remarks.leftovers, ...unused], () => engine.take(begun.generated()));
      checkOverrides(model, { ...offer, unused }, "run");
      return begun;
    } catch (error) {
      begun.delete();
      throw error;
    }
  });
}

export function runModel(...request: Parameters<typeof beginRun>): Promise<Trace> {
  const [{ engine }, , , , options] = request;
  return finishRun(engine, beginRun(...request), options);
}

/** Without slices, for a run of a few nodes. */
export function runAtOnce(...request: Parameters<typeof beginRun>): Trace {
  const [{ engine }] = request;
  return engine.holding((hold) => {
    const run = hold(beginRun(...request));
    return new Trace(engine, engine.take(run.advance(Number.POSITIVE_INFINITY)) as NativeTrace);
  });
}
