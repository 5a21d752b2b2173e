// The way from a figure to the inspector, which asks for none of the figure's files, in real Chromium.
import assert from "node:assert/strict";
import { join } from "node:path";
import { init, writeTensors } from "relayscope";
import { chromiumTests } from "./support/chromium.mjs";
import { figureTests, numbers } from "./support/figures.mjs";
import { root } from "./support/files.mjs";
import { download } from "./support/page.mjs";
import { host, isolation } from "./support/plain-host.mjs";
import { assertNoSecret, floats, secret } from "./support/secrets.mjs";

const chromiumTest = chromiumTests();
await init();

/** More than any browser takes in an address, were it not all ones. */
const many = 600_000;

/** Gives the site, and a course on another origin. Each has a page with a figure. By default neither lets other sites read it. */
async function serve(context, count, { siteHeaders, courseHeaders } = {}) {
  const extra = new Map();
  const requests = [];
  const edit = (path, body) => requests.push(path) && body;
  const site = await host(context, join(root, "dist/web"), { extra, headers: siteHeaders });
  const course = await host(context, join(root, "examples/models"), { extra, edit, headers: courseHeaders });
  const w = { dtype: "float32", shape: [count], data: new Float32Array(count).fill(1) };
  extra.set("w.npz", writeTensors({ w, secret }, "npz"));
  extra.set("secret.npz", writeTensors({ other: floats(1) }, "npz"));
  extra.set(
    "page.html",
    `<!doctype html><meta charset="utf-8"><script src="${site.url}embed/relay-scope.js"></script>
    <relay-scope params="w.npz?token=secret secret.npz">def @main(%w: Tensor[(${count}), float32]) { sum(%w) }</relay-scope>`,
  );
  return { site, course, requests };
}

async function follow(page, url, options) {
  await page.goto(url);
  const figure = page.locator("relay-scope").first();
  await figure.scrollIntoViewIfNeeded();
  await figure.getByText(/^Ran \d/).waitFor();
  const link = figure.getByRole("link", { name: "Open in the inspector" });
  const [inspector] = await Promise.all([page.context().waitForEvent("page"), link.click(options)]);
  await inspector.getByText(/Ran \d+ node/).waitFor();
  assert.equal(await inspector.locator("[data-status=missing-file]").count(), 0);
  return inspector;
}

chromiumTest("a figure's files reach the inspector at any size and from any origin", async (newPage, context) => {
  const page = await newPage();
  for (const count of [2, many]) {
    const { site, course, requests } = await serve(context, count);
    for (const [{ url }, button] of [
      [site, "left"],
      [course, count === many ? "middle" : "left"],
    ]) {
      const inspector = await follow(page, `${url}page.html`, { button });
      assertNoSecret(inspector.url());
      assert.deepEqual([...(await download(inspector, "output")).data], [count]);
      await inspector.close();
    }
    assert.equal(requests.filter((path) => path === "/w.npz").length, 1);
  }
});

chromiumTest("an isolated inspector fetches them from the figure's site, and no other", async (newPage, context) => {
  const courseHeaders = { "Access-Control-Allow-Origin": "*" };
  const { site, course, requests } = await serve(context, many, { siteHeaders: isolation, courseHeaders });
  const page = await newPage();
  const inspector = await follow(page, `${course.url}page.html`);
  assert.equal(await inspector.evaluate(() => opener), null);
  assert.deepEqual([...(await download(inspector, "output")).data], [many]);

  requests.length = 0;
  const forum = await host(context, "", { extra: new Map([["index.html", `<a href="${inspector.url()}">Look</a>`]]) });
  const stranger = await newPage();
  await stranger.goto(forum.url);
  await stranger.getByText("Look").click();
  await stranger.getByRole("button", { name: /^Fetch from/, disabled: false }).waitFor();
  assert.ok(stranger.url().startsWith(site.url));
  assert.deepEqual(requests, []);
});

chromiumTest("they do from a page on plain http, which may not hash", async (newPage, context) => {
  const page = await newPage();
  await page.addInitScript(() => {
    if (!location.pathname.endsWith("page.html")) return;
    Object.defineProperty(window, "isSecureContext", { value: false });
    Object.defineProperty(crypto, "subtle", { value: undefined });
  });
  for (const count of [2, many]) await follow(page, `${(await serve(context, count)).course.url}page.html`);
});

chromiumTest(
  "a tutorial's figure opens, and the same link from elsewhere fetches nothing",
  async (newPage, context) => {
    const { site, course, requests } = await serve(context, many);
    const page = await newPage();
    await follow(page, `${site.url}tutorials/lenet.html`);
    const inspector = await follow(page, `${course.url}page.html`);
    await inspector.reload();
    await inspector.getByText("Ran 1 node").waitFor();

    requests.length = 0;
    const stranger = await newPage();
    await stranger.goto(inspector.url());
    await stranger.getByRole("button", { name: /^Fetch from/ }).waitFor();
    assert.deepEqual(requests, []);
  },
);

figureTests()("a reader's edit waits while the author shows another stage", async ({ page, embed }) => {
  await embed(`<relay-scope inputs='{"x": [1, 2]}' selection="%0">def @main(%x: Tensor[(2), float32]) {
    %0 = negative(%x);
    add(%0, 1f)
  }</relay-scope>`);
  const figure = page.locator("relay-scope");
  await figure.getByRole("button", { name: /^Zero / }).click();
  assert.deepEqual(await numbers(figure), [1, -1]);
  await figure.evaluate((element) => element.setAttribute("stage", "FuseOps"));
  assert.deepEqual(await numbers(figure), [0, -1]);
  await figure.evaluate((element) => element.removeAttribute("stage"));
  assert.deepEqual(await numbers(figure), [1, -1]);
});
