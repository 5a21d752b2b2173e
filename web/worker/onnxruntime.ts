// onnxruntime-web, in a worker of its own, as an engine that the library can check.
import type { OtherEngine } from "relayscope";
import type { Backend, OnnxruntimeReply, OnnxruntimeRequest, Ran, Started } from "../onnxruntime/messages.js";

export interface OnnxruntimeLine {
  engine: OtherEngine;
  /** It is aborted by the caller's signal, or when the worker or its GPU fails. */
  signal: AbortSignal;
  /** What the runs so far have told. */
  seen: { adapter: string | undefined; complaints: Set<string> };
}

/** The worker lasts only as long as `work`, so that its memory and the GPU's are given back. */
export async function withOnnxruntime<Answer>(
  backend: Backend,
  cancelling: AbortSignal,
  work: (line: OnnxruntimeLine) => Promise<Answer>,
): Promise<Answer> {
  cancelling.throwIfAborted();
  const controller = new AbortController();
  const { signal } = controller;
  const worker = new Worker(new URL("onnxruntime.js", import.meta.url), { type: "module" });
  let pending: { resolve(answer: Started | Ran): void; reject(error: Error): void } | undefined;
  const fail = (message: string) => controller.abort(new Error(message));
  cancelling.addEventListener("abort", () => controller.abort(cancelling.reason), { signal });
  signal.addEventListener("abort", () => {
    worker.terminate();
    pending?.reject(signal.reason);
  });
  worker.onerror = (event) => {
    // Otherwise it would end this worker too.
    event.preventDefault();
    fail(`onnxruntime-web's worker failed: ${event.message || "its script did not load"}`);
  };
  worker.onmessageerror = () => fail("onnxruntime-web's results could not be read");
  worker.onmessage = ({ data: reply }: MessageEvent<OnnxruntimeReply>) => {
    if ("answer" in reply) pending?.resolve(reply.answer);
    else if (reply.fatal) fail(reply.failure);
    else pending?.reject(new Error(reply.failure));
  };
  const ask = (request: OnnxruntimeRequest) =>
    new Promise<Started | Ran>((resolve, reject) => {
      signal.throwIfAborted();
      pending = { resolve, reject };
      worker.postMessage(request);
    });
  try {
    const seen: OnnxruntimeLine["seen"] = { adapter: undefined, complaints: new Set() };
    const run: OtherEngine["run"] = async ({ model, externalData, inputs }) => {
      const { adapter, complaints, ...result } = (await ask({ job: { model, externalData, inputs } })) as Ran;
      seen.adapter = adapter;
      for (const complaint of complaints) seen.complaints.add(complaint);
      return result;
    };
    const started = (await ask({ start: backend })) as Started;
    const answer = await work({ engine: { ...started, format: "onnx", run }, signal, seen });
    signal.throwIfAborted();
    return answer;
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    controller.abort();
  }
}
