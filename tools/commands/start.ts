// npm start [-- [--port N] [--no-build]]
import { parseArgs } from "node:util";
import { buildPage } from "../lib/page.js";
import { ToolError } from "../lib/process.js";
import { serve } from "../lib/server.js";
import { buildAll } from "./build.js";

const usualPort = 8130;

export async function main(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: { port: { type: "string" }, "no-build": { type: "boolean" } } });
  const port = Number(values.port ?? usualPort);
  if (!Number.isInteger(port) || port < 0 || port > 65535) {
    throw new ToolError(`--port takes a number from 0 to 65535, not ${values.port}.`);
  }
  // The page takes a moment and the quick build leaves it out, so it is always bundled.
  await (values["no-build"] ? buildPage() : buildAll({}));
  const url = await serve("dist/web", port).catch((error: Error) => {
    if (values.port === undefined) return serve("dist/web", 0);
    throw new ToolError(`Cannot listen on port ${port} (${error.message}). Choose another with --port.`);
  });
  console.log(`Relayscope is at ${url} (Ctrl+C stops it)`);
}
