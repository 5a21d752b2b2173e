// The packed tarball in pages: bundled by Vite, and with no bundler.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after } from "node:test";
import { build, createServer } from "vite";
import { browserTests, everyBrowser, textWith, undrivenFirefoxTest } from "./support/engines.mjs";
import { installTarball, isBuilt, standInForMissingVariants } from "./support/installed.mjs";
import { host, isolation } from "./support/plain-host.mjs";

const project = installTarball();
after(project.remove);
standInForMissingVariants(project);
const browserTest = browserTests();

const alone = { threads: 1, values: [-1, 2, -3, 4] };
const isolated = { ...alone, threads: isBuilt("threads") ? 2 : 1 };
const vite = { root: project.folder, configFile: false, logLevel: "error" };

async function resultAt(page, url) {
  await page.goto(url);
  return JSON.parse(await textWith(page, "{"));
}

browserTest("a page without a bundler runs a model, with threads if it is isolated", async (page, context) => {
  const [plain, withHeaders] = [{}, isolation].map((headers) => host(context, project.folder, { headers }));
  assert.deepEqual(await resultAt(page, `${(await plain).url}plain.html`), alone);
  assert.deepEqual(await resultAt(page, `${(await withHeaders).url}plain.html`), isolated);
});

let built;
async function hostBuild(context, headers) {
  built ??= build({ ...vite, base: "./" });
  await built;
  return host(context, join(project.folder, "dist"), { base: "/app/", headers });
}

browserTest(
  "a Vite build runs a model in the page and in a worker",
  async (page, context) => {
    assert.deepEqual(await resultAt(page, (await hostBuild(context, {})).url), [alone, alone]);
  },
  everyBrowser,
);

const withThreads = "an isolated Vite build has threads in the page and in a worker";
browserTest(
  withThreads,
  async (page, context) => {
    assert.deepEqual(await resultAt(page, (await hostBuild(context, isolation)).url), [isolated, isolated]);
  },
  ["Chromium"],
);

undrivenFirefoxTest(withThreads, async (open, context) => {
  const { url, posted } = await hostBuild(context, isolation);
  await open(url);
  assert.deepEqual(await posted, [isolated, isolated]);
});

let builtFigure;
browserTest(
  "a Vite build of the element runs a figure",
  async (page, context) => {
    const [input, outDir] = ["figure.html", "dist-figure"].map((name) => join(project.folder, name));
    builtFigure ??= build({ ...vite, base: "./", build: { outDir, rollupOptions: { input } } });
    await builtFigure;
    const { url, missed } = await host(context, outDir, { base: "/app/" });
    assert.deepEqual([await resultAt(page, `${url}figure.html`), missed], [{ values: [-1, 2] }, []]);
  },
  everyBrowser,
);

browserTest(
  "the element's script runs a figure from another origin, without CORS",
  async (page, context) => {
    const script = `<script src="${(await host(context, project.installed)).url}dist/web/embed/relay-scope.js"></script>`;
    const edit = (_, body) =>
      String(body).replace('import "relayscope/element";', "").replace("<title>", `${script}<title>`);
    const { url } = await host(context, project.folder, { edit });
    assert.deepEqual(await resultAt(page, `${url}figure.html`), { values: [-1, 2] });
  },
  everyBrowser,
);

browserTest(
  "Vite's development server runs a model and a figure",
  async (page, context) => {
    const server = await createServer({ ...vite, server: { host: "127.0.0.1", port: 0, headers: isolation } });
    context.after(() => server.close());
    await server.listen();
    assert.deepEqual(await resultAt(page, server.resolvedUrls.local[0]), [isolated, isolated]);
    assert.deepEqual(await resultAt(page, `${server.resolvedUrls.local[0]}figure.html`), { values: [-1, 2] });
  },
  ["Chromium"],
);
