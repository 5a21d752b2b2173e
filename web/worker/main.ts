// The worker's entry point: answers the page's requests.
import { init } from "relayscope";
import type { Reply, Request } from "../protocol.js";
import { receiveBlob } from "./blobs.js";
import { isFatal, problemOf } from "./problems.js";
import { type Calls, Session } from "./session.js";

const reply = (message: Reply, transfer: ArrayBuffer[] = []) => postMessage(message, { transfer });

interface OpenSession {
  session: Session;
  calls: Set<Promise<void>>;
}

const sessions = new Map<number, OpenSession>();

/** The library's tensors are copies, so they can be handed over rather than copied again. */
function buffersOf(result: unknown): ArrayBuffer[] {
  if (Array.isArray(result)) return result.flatMap(buffersOf);
  const data = (result as { data?: unknown } | undefined)?.data ?? result;
  return ArrayBuffer.isView(data) ? [data.buffer as ArrayBuffer] : [];
}

function open(id: number): OpenSession {
  const opened = {
    session: new Session((progress, job) => reply({ session: id, progress, job })),
    calls: new Set<Promise<void>>(),
  };
  sessions.set(id, opened);
  return opened;
}

async function close(id: number): Promise<void> {
  const opened = sessions.get(id);
  if (!opened) return;
  sessions.delete(id);
  opened.session.abort();
  await Promise.all(opened.calls);
  opened.session.dispose();
}

async function answer(session: Session, request: Extract<Request, { id: number }>): Promise<void> {
  const { id, call, input, wasmUrl } = request;
  try {
    await init({ wasmUrl });
    if (!sessions.has(request.session)) throw new Error("The session was closed while the runtime started.");
    const result = await session[call as keyof Calls](input as never);
    reply({ id, result }, buffersOf(result));
  } catch (error) {
    reply({ id, problem: problemOf(error), fatal: isFatal(error) });
  }
}

addEventListener("message", async ({ data: request }: MessageEvent<Request>) => {
  if ("read" in request) return receiveBlob(request);
  if ("close" in request) return close(request.close);
  const { session, calls } = sessions.get(request.session) ?? open(request.session);
  const answering = answer(session, request);
  calls.add(answering);
  await answering;
  calls.delete(answering);
});
