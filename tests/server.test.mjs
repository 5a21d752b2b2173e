// The server that `npm start` runs.
import assert from "node:assert/strict";
import { once } from "node:events";
import { get } from "node:http";
import { after, before, describe, test } from "node:test";
import { startServer } from "./support/browser.mjs";

let server;
before(async () => {
  server = await startServer();
});
after(() => server?.stop());

describe("the server", () => {
  async function request(options) {
    const [response] = await once(get(server.url, options), "response");
    return response.resume();
  }

  test("sends the headers that allow threads and forbid eval", async () => {
    const { statusCode, headers } = await request({});
    assert.equal(statusCode, 200);
    assert.equal(headers["cross-origin-opener-policy"], "same-origin");
    assert.equal(headers["cross-origin-embedder-policy"], "require-corp");
    assert.match(headers["content-security-policy"], /script-src 'self' 'wasm-unsafe-eval';/);
  });

  test("answers only to its own names, and only with the page's files", async () => {
    assert.equal((await request({ headers: { host: "localhost.example" } })).statusCode, 403);
    for (const path of ["/../../package.json", "/%2e%2e/lib/index.js", "/app"]) {
      assert.equal((await request({ path })).statusCode, 404, path);
    }
  });
});
