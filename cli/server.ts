// Serves a folder of static files to this machine only.
import { readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join, sep } from "node:path";

const contentTypes: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".mjs": "text/javascript; charset=utf-8",
  ".txt": "text/plain; charset=utf-8",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

const headers = {
  // The first two allow shared memory, and so threads.
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
  "Cross-Origin-Resource-Policy": "same-origin",
  // The page has the rest of its policy in itself, for any host.
  "Content-Security-Policy":
    "script-src 'self' 'wasm-unsafe-eval'; connect-src 'self' https: http:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'",
  "X-Content-Type-Options": "nosniff",
  "Cache-Control": "no-cache",
};

/** From a URL's path to a file's path, or to its contents. */
export type Routes = Map<string, string | Uint8Array>;

interface ServeOptions {
  keepsProcessAlive?: boolean;
  /** Served beside the folder, or in place of its files. */
  extra?: Routes;
}

/** Resolves to the page's URL once it listens. Port 0 is any free one. */
export function serve(folder: string, port: number, { keepsProcessAlive = true, extra }: ServeOptions = {}) {
  // Only the files listed now are ever read, so no request can name another.
  const files: Routes = new Map();
  for (const file of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    if (extname(file)) files.set(`/${file.replaceAll(sep, "/")}`, join(folder, file));
  }
  files.set("/", join(folder, "index.html"));
  for (const [path, file] of extra ?? []) files.set(path, file);
  const server = createServer((request, response) => {
    respond(request, response, files).catch(() => refuse(response, 404, "Not found"));
  });
  if (!keepsProcessAlive) server.unref();
  return new Promise<string>((resolve, reject) => {
    server.once("error", reject);
    server.listen(port, "127.0.0.1", () => resolve(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`));
  });
}

async function respond(request: IncomingMessage, response: ServerResponse, files: Routes): Promise<void> {
  // Another site can point its own name at this address, but cannot choose the Host header.
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(request.headers.host ?? "")) {
    return refuse(response, 403, "This server answers only to 127.0.0.1 and localhost");
  }
  if (request.method !== "GET" && request.method !== "HEAD") return refuse(response, 405, "Only GET and HEAD");
  const file = files.get((request.url ?? "").split("?")[0]);
  if (!file) return refuse(response, 404, "Not found");
  const [body, type] = typeof file === "string" ? [await readFile(file), contentTypes[extname(file)]] : [file];
  response.writeHead(200, { ...headers, "Content-Type": type ?? "application/octet-stream" });
  response.end(body);
}

function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { ...headers, "Content-Type": contentTypes[".txt"] }).end(`${message}\n`);
}
