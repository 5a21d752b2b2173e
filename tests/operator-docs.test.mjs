// docs/operators.md must say what the registry holds.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { listOperators } from "relayscope";
import { outputOf } from "./support/processes.mjs";

test("the table of operators is current", () => {
  const tool = fileURLToPath(new URL("../tools/bootstrap.mjs", import.meta.url));
  outputOf(process.execPath, [tool, "document-operators", "--check"]);
});

test("no operator that is listed as left out exists", async () => {
  const page = readFileSync(new URL("../docs/operators.md", import.meta.url), "utf8");
  const section = page.split("## Left out")[1].split("\n## ")[0];
  const firstCells = section.match(/^\| `.*? \|/gm).join("");
  const present = (await listOperators()).filter(({ name }) => firstCells.includes(`\`${name}\``));
  assert.deepEqual(present, []);
});
