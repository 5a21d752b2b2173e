// The worker's entry point: answers the page's requests.
import type { Reply, Request } from "../protocol.js";
import { isFatal, problemOf } from "./problems.js";
import { Session } from "./session.js";

const reply = (message: Reply, transfer: ArrayBuffer[] = []) => postMessage(message, { transfer });
const session = new Session((progress) => reply({ progress }));

/** The library's tensors are copies, so they can be handed over rather than copied again. */
function buffersOf(result: unknown): ArrayBuffer[] {
  if (Array.isArray(result)) return result.flatMap(buffersOf);
  const data = (result as { data?: unknown } | undefined)?.data ?? result;
  return ArrayBuffer.isView(data) ? [data.buffer as ArrayBuffer] : [];
}

addEventListener("message", async ({ data: { id, call, input } }: MessageEvent<Request>) => {
  try {
    const result = await session[call](input as never);
    reply({ id, result }, buffersOf(result));
  } catch (error) {
    reply({ id, problem: problemOf(error), fatal: isFatal(error) });
  }
});
