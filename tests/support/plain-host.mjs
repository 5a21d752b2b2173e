// A web host that does nothing special: files below a path, and only the headers that it is given.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { json } from "node:stream/consumers";

/** Like nginx, it does not know .mjs. */
const types = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

export const isolation = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
};

/**
 * Serves `folder` until the test ends. `missed` lists the requests that found nothing; `edit` may change a file, and the
 * map `extra` has more, by name. `posted` resolves to the first JSON that a page posts.
 */
export async function host(context, folder, { base = "/", headers = {}, edit = (_, body) => body, extra } = {}) {
  const missed = [];
  let receive;
  const posted = new Promise((resolve) => {
    receive = resolve;
  });
  const server = createServer(async (request, response) => {
    if (request.method === "POST") {
      receive(await json(request));
      response.end();
      return;
    }
    const path = new URL(request.url, "http://localhost").pathname.replace(/\/$/, "/index.html");
    const name = path.slice(base.length);
    const body = path.startsWith(base) && (extra?.get(name) ?? (await readFile(join(folder, name)).catch(() => false)));
    if (!body && path !== "/favicon.ico") missed.push(path);
    response.writeHead(body ? 200 : 404, { ...headers, "Content-Type": types[extname(path)] ?? "text/plain" });
    response.end(body ? edit(path, body) : "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}${base}`, missed, posted };
}
