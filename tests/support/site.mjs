// Tests of <relay-scope> in real Chromium: the built site on one plain server, and a page that embeds it on another.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { chromiumPath, withoutChromium } from "./browser.mjs";
import { root } from "./files.mjs";

const types = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

/** Serves a folder under a sub-path, with no header but the type. `extra` has more files, by name. */
async function servePlainly(folder, prefix) {
  const extra = new Map();
  const server = createServer(async ({ url }, response) => {
    const { pathname } = new URL(url, "http://127.0.0.1");
    const name = pathname.startsWith(prefix) ? pathname.slice(prefix.length) : undefined;
    const body = name && (extra.get(name) ?? (await readFile(join(root, folder, name)).catch(() => undefined)));
    if (!body) return response.writeHead(404).end();
    return response.writeHead(200, { "Content-Type": types[extname(name)] ?? "application/octet-stream" }).end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return { url: `http://127.0.0.1:${server.address().port}${prefix}`, extra, stop: () => server.close() };
}

/**
 * Gives a function that declares a test with a fresh page. Its `embed(body, head?)` opens a page of another origin than
 * the site's, with the example models beside it. An exception in a page, or a breach of its policy, fails the test.
 */
export function siteTests() {
  let site;
  let host;
  let browser;
  before(async () => {
    if (withoutChromium) return;
    assert.ok(chromiumPath, "CI needs Chromium on PATH, or RELAYSCOPE_CHROMIUM");
    [site, host, browser] = await Promise.all([
      servePlainly("dist/web", "/tools/scope/"),
      servePlainly("examples/models", "/course/"),
      chromium.launch({ executablePath: chromiumPath }),
    ]);
  });
  after(async () => {
    await browser?.close();
    site?.stop();
    host?.stop();
  });
  return (name, body) =>
    test(name, { skip: withoutChromium }, async (context) => {
      const profile = await browser.newContext({ viewport: { width: 1100, height: 900 } });
      context.after(() => profile.close());
      profile.setDefaultTimeout(120_000);
      const errors = [];
      profile.on("weberror", (failure) => errors.push(failure.error().message));
      profile.on(
        "console",
        (message) => /Content.Security.Policy/i.test(message.text()) && errors.push(message.text()),
      );
      const page = await profile.newPage();
      const script = `<script src="${site.url}embed/relay-scope.js"></script>`;
      const embed = (contents, head = script) => {
        host.extra.set(
          "page.html",
          `<!doctype html><html lang="en"><meta charset="utf-8"><title>Course</title>${head}<body>${contents}`,
        );
        return page.goto(`${host.url}page.html`);
      };
      await body({ page, embed, script, site, context });
      assert.deepEqual(errors, []);
    });
}

/** The numbers in one of a figure's tensors. */
export const numbers = (figure, name = "output") =>
  figure.evaluate(async (element, wanted) => Array.from((await element.get(wanted)).data, Number), name);

/** Types over the whole text, as a reader would. */
export async function rewrite(figure, text) {
  await figure.getByRole("textbox", { name: "Relay text" }).focus();
  await figure.page().keyboard.press("ControlOrMeta+a");
  await figure.page().keyboard.insertText(text);
  await figure
    .page()
    .waitForFunction(([element, wanted]) => element.text === wanted, [await figure.elementHandle(), text]);
}
