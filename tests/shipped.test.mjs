// What the built files ask of a web server and of Emscripten.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { deflateSync } from "node:zlib";
import { build } from "esbuild";
import { root } from "./support/files.mjs";

test("no file ends in .mjs, which stock servers send with a type that browsers refuse", () => {
  const files = readdirSync(join(root, "dist"), { recursive: true });
  assert.ok(files.some((file) => file.endsWith(".wasm")));
  assert.deepEqual(
    files.filter((file) => file.endsWith(".mjs")),
    [],
  );
});

/** The settings that reach the glue in an exported file, which passes the library's and its own. */
async function settingsPassed() {
  const embedded = {
    "embedded:glue": { contents: "export default (settings) => { throw settings; }" },
    "embedded:wasm": { contents: deflateSync(""), loader: "binary" },
  };
  const plugin = {
    name: "recorder",
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /\/wasm\/relayscope-/ }, () => ({ path: join(root, "web/share/standalone/glue.ts") }));
      onResolve({ filter: /^embedded:/ }, ({ path }) => ({ path, namespace: "embedded" }));
      onLoad({ filter: /./, namespace: "embedded" }, ({ path }) => embedded[path]);
    },
  };
  const entryPoints = [join(root, "wasm/api/init.ts")];
  const options = { bundle: true, format: "esm", target: "node20", write: false };
  const { outputFiles } = await build({ entryPoints, plugins: [plugin], ...options });
  const { init } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  return Object.keys(await init({ wasmUrl: "relayscope-strict.wasm" }).catch((error) => error.cause));
}

test("INCOMING_MODULE_JS_API names each setting that is passed, since Emscripten ignores the others", async () => {
  const cmake = readFileSync(join(root, "cmake/wasm.cmake"), "utf8");
  const named = /-sINCOMING_MODULE_JS_API=([\w,]+)/.exec(cmake)[1].split(",");
  // These are not Emscripten's: the link options read them themselves.
  const own = [...cmake.matchAll(/=Module\.(\w+)/g)].map(([, name]) => name);
  assert.deepEqual((await settingsPassed()).sort(), [...named, ...own].sort());
});
