// Ways in which files reach the page: from disk, as folders, and from a server that takes its time.
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { scratchFolder } from "./files.mjs";

/** Writes a record of path to contents, and gives a function from such a path to the whole one. */
export function filesOnDisk(context, files) {
  const folder = scratchFolder(context);
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), contents);
  }
  return (path) => join(folder, path);
}

/** Drops files and folders on the toolbar as the operating system does, which a script in the page cannot. */
export async function dropPaths(page, files) {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"])
    await session.send("Input.dispatchDragEvent", { type, x: 40, y: 20, data });
  await session.detach();
}

export async function fetchUrls(page, ...urls) {
  await page.getByRole("button", { name: "From URLs" }).click();
  await page.getByLabel("URLs of a model").fill(urls.join("\n"));
  await page.getByRole("button", { name: "Fetch", exact: true }).click();
}

/** Sends the first `sent` bytes of each file, and the rest on `finish()`. `?chunked` leaves out the length. */
export async function slowServer(context, files, sent) {
  const open = new Map();
  const server = createServer((request, response) => {
    const { pathname, search } = new URL(request.url, "http://localhost");
    const bytes = files[pathname.slice(1)];
    const length = search === "?chunked" ? {} : { "Content-Length": bytes.length };
    const headers = { "Access-Control-Allow-Origin": "*", "Content-Type": "application/octet-stream", ...length };
    response.writeHead(200, headers).write(bytes.subarray(0, sent));
    open.set(response, bytes.subarray(sent));
    response.on("close", () => open.delete(response));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    underWay: () => open.size,
    finish: () => {
      for (const [response, rest] of open) response.end(rest);
    },
    breakOff: () => server.closeAllConnections(),
  };
}
