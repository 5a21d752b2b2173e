// What must work in a project that depends on the package, however it was installed.
import assert from "node:assert/strict";
import { join } from "node:path";
import { startInstalledServer } from "./browser.mjs";
import { outputOf } from "./processes.mjs";

export const nodeOutput = ({ folder }, ...args) => outputOf(process.execPath, args, { cwd: folder });

export function checkLibrary(project) {
  assert.deepEqual(JSON.parse(nodeOutput(project, "script.js")), [-1, 2, -3, 4]);
}

export function checkCommand(project) {
  const command = ["--no", "relayscope", "run", "model.relay", "--fill", "0", "--json"];
  const { nodes } = JSON.parse(outputOf("npx", command, { cwd: project.folder }));
  assert.deepEqual(
    nodes.map(({ op }) => op),
    ["negative", "nn.relu"],
  );
}

export async function checkInspector(project) {
  const { url, stop } = await startInstalledServer(join(project.folder, "node_modules/.bin/relayscope"));
  try {
    assert.match(await (await fetch(url)).text(), /<title>Relayscope/);
    for (const path of ["app/main.js", "wasm/relayscope-relaxed.wasm", "examples/lenet.relay"]) {
      assert.equal((await fetch(url + path)).status, 200, path);
    }
  } finally {
    stop();
  }
}
