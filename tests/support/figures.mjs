// Tests of <relay-scope> in real Chromium: the built site on one plain server, and a page that embeds it on another.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { chromiumPath, withoutChromium } from "./browser.mjs";
import { root } from "./files.mjs";
import { host as plainHost } from "./plain-host.mjs";

async function serve(context, folder, base) {
  const extra = new Map();
  return { ...(await plainHost(context, join(root, folder), { base, extra })), extra };
}

/**
 * Gives a function that declares a test with a fresh page. Its `embed(body, head?)` opens a page of another origin than
 * the site's, with the example models beside it. An exception in a page, or a breach of its policy, fails the test.
 */
export function figureTests() {
  let browser;
  before(async () => {
    if (withoutChromium) return;
    assert.ok(chromiumPath, "CI needs Chromium on PATH, or RELAYSCOPE_CHROMIUM");
    browser = await chromium.launch({ executablePath: chromiumPath });
  });
  after(() => browser?.close());
  return (name, body) =>
    test(name, { skip: withoutChromium }, async (context) => {
      const site = await serve(context, "dist/web", "/tools/scope/");
      const host = await serve(context, "examples/models", "/course/");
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
