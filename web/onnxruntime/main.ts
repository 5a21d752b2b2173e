// The entry point of onnxruntime-web's own worker, which can be ended or can crash without harm to the page.
import { type EngineJob, type OnnxruntimeModule, type OtherEngine, onnxruntimeEngine } from "relayscope";
import { messageOf } from "../../common/basics.js";
import { type GpuWatch, watchGpu } from "./gpu.js";
import type { Backend, OnnxruntimeReply, OnnxruntimeRequest, Ran, Started } from "./messages.js";
import { devicesOf, placementIn } from "./placement.js";
import { tagNodes, withoutTags } from "./tagging.js";

type WebModule = OnnxruntimeModule & { env: { wasm: { numThreads?: number } } };

const VERBOSE = 0;
const NOT_SERVED =
  "This site does not serve onnxruntime-web. For relayscope open, run npm install onnxruntime-web and start it again.";

let engine: OtherEngine;
let gpu: GpuWatch | undefined;
const placements: string[] = [];

const reply = (message: OnnxruntimeReply, transfer: Transferable[] = []) => postMessage(message, { transfer });

/** onnxruntime writes its log to the console, and binds that as it loads. */
function readLog(): void {
  const write = console.error;
  console.error = (line: unknown, ...rest: unknown[]) => {
    const placement = placementIn(String(line));
    if (placement !== undefined) placements.push(placement);
    else if (!/\[[VIW]:onnxruntime/.test(String(line))) write(line, ...rest);
  };
}

async function start(backend: Backend): Promise<Started> {
  if (backend === "webgpu") {
    gpu = await watchGpu((reason) => reply({ failure: `The GPU was lost: ${reason}`, fatal: true }));
    readLog();
  }
  const ort: WebModule = await import(new URL(`../onnxruntime/${backend}.js`, import.meta.url).href).catch(() => {
    throw new Error(NOT_SERVED);
  });
  // Its threads would load its script by the name that it has in its package.
  ort.env.wasm.numThreads = 1;
  engine = onnxruntimeEngine(ort, { provider: backend, ...(gpu && { session: { logSeverityLevel: VERBOSE } }) });
  return { name: engine.name, device: engine.device };
}

async function runOnGpu(job: EngineJob, watch: GpuWatch): Promise<Ran> {
  const { tagged, nodes } = tagNodes(job.model);
  placements.length = 0;
  const { outputs } = await engine.run({ ...job, model: tagged }).catch((error: unknown) => {
    if (error instanceof WebAssembly.RuntimeError) throw error;
    const message = withoutTags(messageOf(error), nodes);
    const lacksFloat16 = /requires f16|'f16' type used without/.test(message);
    throw new Error(
      lacksFloat16 ? `the adapter ${watch.adapter} lacks shader-f16, so it cannot compute in float16` : message,
    );
  });
  const devices = devicesOf(nodes, Object.keys(job.inputs), placements);
  return { outputs, devices, adapter: watch.adapter, complaints: watch.complaints.splice(0) };
}

const run = async (job: EngineJob): Promise<Ran> =>
  gpu ? runOnGpu(job, gpu) : { ...(await engine.run(job)), adapter: undefined, complaints: [] };

addEventListener("message", async ({ data: request }: MessageEvent<OnnxruntimeRequest>) => {
  try {
    if ("start" in request) return reply({ answer: await start(request.start) });
    const answer = await run(request.job);
    reply(
      { answer },
      answer.outputs.flatMap((tensor) => tensor?.data.buffer ?? []),
    );
  } catch (error) {
    const failure = messageOf(error);
    const isBroken = error instanceof WebAssembly.RuntimeError || failure.startsWith("no available backend");
    reply({
      failure: isBroken ? `onnxruntime-web failed: ${failure}` : failure,
      fatal: isBroken || "start" in request,
    });
  }
});
