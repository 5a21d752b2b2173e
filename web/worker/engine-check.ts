// Checks onnxruntime-web against a run, on that run's own values, and reduces the model to what shows a difference.
import {
  compareAgainst,
  type EngineProgress,
  type Model,
  onnxTestFiles,
  type ReductionProgress,
  RelayScopeError,
  readCompared,
  reduce,
  type SceneComparison,
  type TensorRecord,
  writeZip,
} from "relayscope";
import { joinBytes } from "../../common/basics.js";
import type { CheckRequest, EngineFindings, Progress, ReducedModel } from "../protocol.js";
import type { Controls } from "./jobs.js";
import { type OnnxruntimeLine, withOnnxruntime } from "./onnxruntime.js";
import { inputsIn, type ShownRun, shownModel } from "./shown-model.js";

const MOST_COMPLAINTS = 3;

const PHASES: Record<EngineProgress["stage"], string> = {
  ours: "Running the model here",
  untouched: "Running the untouched model on onnxruntime",
  exposed: "Running it with its layers exposed",
  bisecting: "No exposed layer is at fault. Checking layers that may be fused",
};

/** As Python's onnxruntime calls them. */
export const PROVIDERS = { webgpu: "WebGpuExecutionProvider", wasm: "CPUExecutionProvider" };

/** With a stop, the model ends there for both sides. An input that the run did not need is left to `fill`. */
function withBothSides<Answer>(
  run: ShownRun,
  { backend }: CheckRequest,
  signal: AbortSignal,
  work: (model: Model, inputs: TensorRecord, line: OnnxruntimeLine) => Promise<Answer>,
): Promise<Answer> {
  if (run.original || run.source)
    throw new RelayScopeError("argument", "onnxruntime runs the model as it was written, without edits or passes");
  return withOnnxruntime(backend, signal, async (line) => {
    const model = shownModel(run);
    try {
      return await work(model, inputsIn(run, model), line);
    } finally {
      model.dispose();
    }
  });
}

export function checkEngine(
  run: ShownRun,
  request: CheckRequest,
  controls: Controls,
): Promise<SceneComparison & EngineFindings> {
  const { backend: _, ...options } = request;
  const onProgress = ({ stage, done, total }: EngineProgress) => {
    const progress: Progress = { done, total, phase: PHASES[stage] };
    controls.onProgress(progress);
  };
  return withBothSides(run, request, controls.signal, async (model, inputs, { engine, signal, seen }) => {
    const { tensors, outputTensors, ...found } = await compareAgainst(model, inputs, engine, {
      ...options,
      fill: run.scene.seed,
      signal,
      onProgress,
    });
    return {
      ...found,
      // The heading names the engine.
      summary: found.summary.replace(`Against ${found.engine}: `, ""),
      // An output's row is of the untouched run, though its layer's row has the same key.
      outputs: found.outputs.map((row) => ({ ...row, isUntouched: true })),
      adapter: seen.adapter,
      warnings: [...seen.complaints].slice(0, MOST_COMPLAINTS).map((complaint) => `WebGPU reported: ${complaint}`),
      tensorsOf(row) {
        const theirs = "isUntouched" in row ? outputTensors : tensors;
        if (!Object.hasOwn(theirs, row.key)) throw new Error("There was no room to keep onnxruntime's tensor.");
        return readCompared(run.trace, theirs, row);
      },
    };
  });
}

function zipOf(files: Record<string, Iterable<Uint8Array>>): Blob {
  const entries = Object.entries(files).map(([path, pieces]) => [`reproducer/${path}`, joinBytes([...pieces])]);
  return new Blob([writeZip(Object.fromEntries(entries))]);
}

/** Its progress has the checks so far as `done`, and the layers that are left as `total`. */
export function reduceOnEngine(run: ShownRun, request: CheckRequest, controls: Controls): Promise<ReducedModel> {
  const { backend, rtol, atol, steps } = request;
  const onProgress = ({ checks, layers }: ReductionProgress) => controls.onProgress({ done: checks, total: layers });
  return withBothSides(run, request, controls.signal, async (whole, values, { engine, signal }) => {
    const reduction = await reduce(whole, values, engine, {
      rtol,
      atol,
      steps,
      fill: run.scene.seed,
      signal,
      onProgress,
    });
    const { model, inputs, expected, difference, layers, before, failure } = reduction;
    try {
      const files = onnxTestFiles(model, inputs, { expected, difference, provider: PROVIDERS[backend] });
      return { layers, before, failure, zip: zipOf(files) };
    } finally {
      model.dispose();
    }
  });
}
