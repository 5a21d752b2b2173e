// onnxruntime as another engine. The caller passes the module, so the package does not depend on it.

import { checkOptions, describe, refuse } from "../checks.js";
import { ARRAYS } from "../dtypes.js";
import type { DType, Tensor } from "../types.js";
import type { EngineJob, EngineResult, OtherEngine } from "./types.js";

interface OnnxruntimeTensor {
  readonly type: string;
  readonly dims: readonly number[];
  readonly data: unknown;
}

interface OnnxruntimeSession {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  run(feeds: never): Promise<Readonly<Record<string, OnnxruntimeTensor>>>;
  endProfiling(): void;
  release(): Promise<void>;
}

/** What is used of `onnxruntime-node` or `onnxruntime-web`. */
export interface OnnxruntimeModule {
  InferenceSession: { create(model: Uint8Array, options: never): Promise<OnnxruntimeSession> };
  Tensor: new (type: never, data: never, dims: readonly number[]) => OnnxruntimeTensor;
  env?: { readonly versions?: { readonly node?: string; readonly web?: string } };
}

export interface OnnxruntimeOptions {
  /** The execution provider, such as `webgpu` or `cuda`. By default the CPU's. */
  provider?: string;
  /** The level of graph optimisation. By default onnxruntime's own, which is `all`. */
  optimization?: "disabled" | "basic" | "extended" | "all";
  /** More of onnxruntime's session options. */
  session?: Readonly<Record<string, unknown>>;
}

/** The providers that have nothing to fall back to. */
const CPU_PROVIDERS = ["cpu", "wasm"];
const FATAL_ONLY = 4;

function tensorOf({ type, dims, data }: OnnxruntimeTensor): Tensor | null {
  if (!Object.hasOwn(ARRAYS, type) || !ArrayBuffer.isView(data)) return null;
  // By its bytes, since float16 may come as a Float16Array. The copy outlives the session.
  const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength).slice();
  return { dtype: type, shape: [...dims], data: new ARRAYS[type as DType](bytes.buffer) } as Tensor;
}

async function runSession(ort: OnnxruntimeModule, settings: Record<string, unknown>, job: EngineJob) {
  const externalData = Object.entries(job.externalData).map(([path, data]) => ({ path, data }));
  const options = { ...settings, ...(externalData.length > 0 && { externalData }) };
  const session = await ort.InferenceSession.create(job.model, options as never);
  try {
    const feeds = Object.entries(job.inputs).map(([name, { dtype, shape, data }]) => [
      name,
      new ort.Tensor(dtype as never, data as never, shape),
    ]);
    const results = await session.run(Object.fromEntries(feeds) as never);
    if (settings.enableProfiling) session.endProfiling();
    return session.outputNames.map((name) => tensorOf(results[name]));
  } finally {
    await session.release();
  }
}

/** With a provider that may fall back to the CPU, no layer counts as checked until a wrapper adds `devices` to the results. */
export function onnxruntimeEngine(ort: OnnxruntimeModule, options: OnnxruntimeOptions = {}): OtherEngine {
  if (typeof ort?.InferenceSession?.create !== "function")
    refuse(`onnxruntimeEngine takes the module onnxruntime-node or onnxruntime-web, but is given ${describe(ort)}`);
  checkOptions(options, ["provider", "optimization", "session"], "onnxruntimeEngine");
  const { node, web } = ort.env?.versions ?? {};
  const { provider = web && !node ? "wasm" : "cpu", optimization } = options;
  const settings = {
    executionProviders: [provider],
    logSeverityLevel: FATAL_ONLY,
    ...(optimization && { graphOptimizationLevel: optimization }),
    ...options.session,
  };
  const how = optimization ? `${provider}, optimisation ${optimization}` : provider;
  const release = (node && `-node ${node}`) ?? (web && `-web ${web}`) ?? "";
  return {
    name: `onnxruntime${release} (${how})`,
    format: "onnx",
    device: CPU_PROVIDERS.includes(provider) ? undefined : provider,
    run: async (job): Promise<EngineResult> => ({ outputs: await runSession(ort, settings, job) }),
  };
}
