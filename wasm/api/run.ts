// Checks a run's options, and drives it in slices so that the event loop stays alive.

import { checkChoice, checkNodeName, checkOptions, checkSeed, describe, listOf, refuse } from "./checks.js";
import type { Engine } from "./engine.js";
import { RelayScopeError } from "./errors.js";
import type { NativeRun, NativeRunOptions } from "./native.js";
import { Trace } from "./trace.js";
import type { NodeInfo, NodeName, RunOptions } from "./types.js";

/** Short enough for a page to stay responsive, long enough that yielding costs nothing. */
const SLICE_MS = 25;

function matchingIndices(pattern: RegExp, nodes: readonly NodeInfo[]): number[] {
  // search() ignores the state that test() keeps in a global pattern.
  const matches = (name: string) => name.search(pattern) >= 0;
  const found = nodes.filter((node) => matches(node.name) || node.aliases.some(matches));
  if (found.length > 0) return found.map((node) => node.index);
  const names = nodes.slice(0, 6).map((node) => node.aliases[0] ?? node.name);
  throw new RelayScopeError(
    "name",
    `keep has ${pattern}, which matches no node; the model has ${names.join(", ")} and so on`,
  );
}

export function nativeOptionsOf(
  options: RunOptions,
  engine: Engine,
  nodes: () => readonly NodeInfo[],
): NativeRunOptions {
  checkOptions(options, ["keep", "until", "set", "fill", "kernels", "memory", "reuse", "signal", "onProgress"], "run");
  const { keep = "all", until, fill, kernels = "fast", memory, reuse, signal, onProgress } = options;
  checkChoice(kernels, ["fast", "reference"], "kernels");
  if (Array.isArray(until) && until.length === 0)
    refuse("until is an empty list; name at least one node, or leave it out");
  if (memory !== undefined && !(typeof memory === "number" && memory >= 0))
    refuse(`memory must be a number of bytes, but is ${describe(memory)}`);
  if (reuse !== undefined && !(reuse instanceof Trace && reuse.owned.engine === engine))
    refuse("reuse must be a trace of the same model");
  if (signal !== undefined && typeof signal?.aborted !== "boolean")
    refuse(`signal must be an AbortSignal, but is ${describe(signal)}`);
  if (onProgress !== undefined && typeof onProgress !== "function")
    refuse(`onProgress must be a function, but is ${describe(onProgress)}`);
  const kept = keep === "all" ? [] : listOf<NodeName | RegExp>(keep);
  return {
    keep: keep === "all" ? null : kept.filter((item) => !(item instanceof RegExp)).map(checkNodeName),
    keepIfRun: kept.flatMap((item) => (item instanceof RegExp ? matchingIndices(item, nodes()) : [])),
    until: listOf(until).map(checkNodeName),
    fill: fill === undefined ? undefined : checkSeed(fill),
    fast: kernels === "fast",
    memory,
    reuse: reuse?.owned.handle,
  };
}

/** Timers are slowed to 4 ms or more, and a message is not. */
function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    if (typeof setImmediate === "function") {
      setImmediate(resolve);
      return;
    }
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

export async function finishRun(engine: Engine, run: NativeRun, { signal, onProgress }: RunOptions): Promise<Trace> {
  let trace: Trace | undefined;
  try {
    // The caller gets its promise first, so that it can cancel even a short run.
    if (signal) await undefined;
    let reported = -1;
    for (let sliceEnd = performance.now() + SLICE_MS; ; ) {
      if (signal?.aborted) throw new RelayScopeError("cancelled", "the run was cancelled", { cause: signal.reason });
      const handle = engine.take(run.advance(onProgress ? 0 : SLICE_MS));
      trace = handle && new Trace(engine, handle);
      const progress = onProgress && engine.take(run.progress());
      if (progress && progress.done > reported) {
        reported = progress.done;
        onProgress(progress);
      }
      if (trace) return trace;
      if (performance.now() < sliceEnd) continue;
      await nextTask();
      sliceEnd = performance.now() + SLICE_MS;
    }
  } catch (error) {
    trace?.dispose();
    throw error;
  } finally {
    run.delete();
  }
}
