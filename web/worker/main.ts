// The worker's entry point: answers the page's requests.
import { RelayScopeError } from "relayscope";
import type { Problem, Reply, Request } from "../protocol.js";
import { Session } from "./session.js";

const session = new Session();

async function answer(request: Request): Promise<Reply> {
  try {
    const result = await (request.call === "run" ? session.run(request.input) : session.view(request.input));
    return { id: request.id, result };
  } catch (error) {
    return { id: request.id, problem: problemOf(error) };
  }
}

function problemOf(error: unknown): Problem {
  if (error instanceof RelayScopeError) return { message: error.reason, line: error.line, column: error.column };
  return { message: error instanceof Error ? error.message : String(error) };
}

addEventListener("message", async (event: MessageEvent<Request>) => postMessage(await answer(event.data)));
