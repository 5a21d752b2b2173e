// Tests of <relay-scope> in real Chromium: the built site on one plain server, and a page that embeds it on another.
import { join } from "node:path";
import { chromiumTests } from "./chromium.mjs";
import { root } from "./files.mjs";
import { host as plainHost } from "./plain-host.mjs";

async function serve(context, folder, base) {
  const extra = new Map();
  return { ...(await plainHost(context, join(root, folder), { base, extra })), extra };
}

/**
 * Gives a function that declares a test with a fresh page. Its `embed(body, head?)` opens a page of another origin than
 * the site's, with the example models beside it.
 */
export function figureTests() {
  const chromiumTest = chromiumTests();
  return (name, body) =>
    chromiumTest(name, async (newPage, context) => {
      const site = await serve(context, "dist/web", "/tools/scope/");
      const host = await serve(context, "examples/models", "/course/");
      const page = await newPage({ viewport: { width: 1100, height: 900 } });
      const script = `<script src="${site.url}embed/relay-scope.js"></script>`;
      const embed = (contents, head = script) => {
        host.extra.set(
          "page.html",
          `<!doctype html><html lang="en"><meta charset="utf-8"><title>Course</title>${head}<body>${contents}`,
        );
        return page.goto(`${host.url}page.html`);
      };
      await body({ page, embed, script, site, context });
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
