// docs/operators.md must say what the registry holds.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { listOperators } from "relayscope";

test("the table of operators is current", () => {
  const tool = fileURLToPath(new URL("../tools/bootstrap.mjs", import.meta.url));
  const engineFlags = process.execArgv.filter((flag) => flag.startsWith("--experimental-wasm"));
  const { status, stderr } = spawnSync(process.execPath, [...engineFlags, tool, "document-operators", "--check"]);
  assert.equal(status, 0, String(stderr));
});

test("no operator that is listed as left out exists", async () => {
  const page = readFileSync(new URL("../docs/operators.md", import.meta.url), "utf8");
  const section = page.split("## Left out")[1].split("\n## ")[0];
  const firstCells = section.match(/^\| `.*? \|/gm).join("");
  const present = (await listOperators()).filter(({ name }) => firstCells.includes(`\`${name}\``));
  assert.deepEqual(present, []);
});
