// Runs the scripts and commands in the README, the manual and the tutorials. docs/building.md has the conventions.
import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { transformSync } from "esbuild";
import { modelPath, root, scratchFolder } from "./support/files.mjs";
import { anchorsOf, blocksOf, commandsOf, firstMissing, linksOf, scriptOf } from "./support/markdown.mjs";
import { runProgram } from "./support/processes.mjs";

const pagesIn = (folder) =>
  readdirSync(join(root, folder)).flatMap((name) => (name.endsWith(".md") ? `${folder}/${name}` : []));
const pages = ["README.md", ...pagesIn("docs"), ...pagesIn("web/tutorials")];

/** A project that depends on the package, with the examples both in their folder and at its top. */
function readersFolder(context) {
  const folder = scratchFolder(context);
  cpSync(join(root, "examples"), join(folder, "examples"), { recursive: true });
  cpSync(modelPath(""), folder, { recursive: true });
  mkdirSync(join(folder, "node_modules/.bin"), { recursive: true });
  symlinkSync(root, join(folder, "node_modules/relayscope"));
  symlinkSync(join(root, "dist/cli/main.js"), join(folder, "node_modules/.bin/relayscope"));
  symlinkSync(process.execPath, join(folder, "node_modules/.bin/node"));
  symlinkSync(join(root, "tests"), join(folder, "tests"));
  return folder;
}

function runScript(script, cwd) {
  writeFileSync(join(cwd, "page.mjs"), transformSync(script, { loader: "ts", target: "node20" }).code);
  const { status, stderr } = runProgram(process.execPath, ["page.mjs"], { cwd });
  assert.equal(status, 0, stderr.slice(stderr.lastIndexOf("The block at line")));
}

function runCommand({ command, shown, line }, cwd) {
  const env = { ...process.env, PATH: join(cwd, "node_modules/.bin") + delimiter + process.env.PATH };
  const { status, stdout } = runProgram("sh", ["-c", `exec 2>&1; ${command}`], { cwd, env });
  const report = `The block at line ${line}: ${command}\n${stdout}`;
  if (shown.some((text) => text.includes("error: "))) assert.equal(status, 2, report);
  else assert.ok(status === 0 || status === 1, report);
  assert.doesNotMatch(stdout, /^\s+at .*:\d+/m, report);
  const missing = firstMissing(shown, stdout);
  assert.equal(missing, undefined, `${report}\nlacks: ${missing}`);
}

function runPage(markdown, context) {
  const blocks = blocksOf(markdown);
  const folder = readersFolder(context);
  const script = scriptOf(blocks);
  if (script) runScript(script, folder);
  for (const command of commandsOf(blocks)) runCommand(command, folder);
}

const read = (page) => readFileSync(join(root, page), "utf8");

function deadLinks(page, markdown = read(page)) {
  return linksOf(markdown).filter(({ path, anchor }) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(root, target)) || (anchor !== undefined && !anchorsOf(read(target)).includes(anchor));
  });
}

for (const page of pages) {
  test(`${page}: its code runs`, (context) => runPage(read(page), context));
  test(`${page}: its links lead to files and headings`, () => assert.deepEqual(deadLinks(page), []));
}

test("the README leads to every page of the manual", () => {
  const linked = linksOf(read("README.md")).map(({ path }) => path);
  assert.deepEqual(
    pagesIn("docs").filter((page) => !linked.includes(page)),
    [],
  );
});

test("a page for users names each of the package's exports", async () => {
  const forContributors = /architecture|building|adding-/;
  const manual = pagesIn("docs")
    .filter((page) => !forContributors.test(page))
    .map(read)
    .join("\n");
  const code = (manual.match(/```[\s\S]*?```|`[^`]+`/g) ?? []).join(" ");
  const named = new Set(code.match(/\w+/g));
  assert.deepEqual(
    Object.keys(await import("relayscope")).filter((name) => !named.has(name)),
    [],
  );
});

test("a link to no file or no heading is found", () => {
  const links = "[a](absent.md) [b](library.md#absent) [c](#absent) [d](library.md#names) [e](#memory)";
  assert.deepEqual(
    deadLinks("docs/limits.md", links).map(({ path }) => path),
    ["absent.md", "library.md", ""],
  );
});

test("a page whose code is wrong fails, unless the block is skipped", (context) => {
  const page = (info, code) => `\`\`\`${info}\n${code}\n\`\`\`\n`;
  assert.throws(() => runPage(page("js", 'await loadFile("absent.relay");'), context), /line 1\n.*absent/s);
  assert.throws(() => runPage(page("sh", "npx relayscope run net.relay --fil 0"), context), /no option --fil/);
  assert.throws(() => runPage(page("", "$ relayscope --version\nseven"), context), /lacks: seven/);
  runPage(page("js skip", "throw 1;"), context);
});
