// A browser that cannot run the page says so. A current one with a feature taken away stands in for an old one.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { transformSync } from "esbuild";
import { browserTests, textWith } from "./support/engines.mjs";
import { root, scratchFile } from "./support/files.mjs";
import { host } from "./support/plain-host.mjs";

const site = join(root, "dist/web");
const browserTest = browserTests();

const documented = (name) => {
  const row = new RegExp(`^\\| ${name} \\| [\\d.]+ \\| ([\\d.]+) \\|`, "m");
  return row.exec(readFileSync(join(root, "docs/installing.md"), "utf8"))[1];
};
const [chrome, firefox, safari] = ["Chrome, Edge", "Firefox", "Safari"].map(documented);
const requirement = `Relayscope needs Chrome or Edge ${chrome}, Firefox ${firefox}, Safari ${safari}, or later.`;
const tooOld = `This browser is too old. ${requirement}`;

const withoutStyle = (name) => `{
  const { supports } = CSS;
  CSS.supports = (...parts) => !parts.join().includes("${name}") && supports(...parts);
}`;
const handicaps = {
  "light-dark()": withoutStyle("light-dark"),
  ":has()": withoutStyle(":has"),
  "URL.canParse": "delete URL.canParse",
  DecompressionStream: "delete globalThis.DecompressionStream",
};

for (const [feature, handicap] of Object.entries(handicaps)) {
  browserTest(
    `without ${feature}, the site, an exported file and a figure name the documented versions`,
    async (page, context) => {
      const extra = new Map([
        ["script.html", '<script src="embed/relay-scope.js"></script><relay-scope>1f</relay-scope>'],
        ["module.html", '<script type="module" src="embed/element.js"></script><relay-scope>1f</relay-scope>'],
      ]);
      const { url } = await host(context, site, { extra });
      await page.evaluateOnNewDocument(handicap);
      for (const address of [url, pathToFileURL(join(site, "standalone.html")).href]) {
        await page.goto(address);
        assert.equal(await page.evaluate(() => document.querySelector("body > [role=alert]")?.textContent), tooOld);
        assert.equal(await page.$(".app"), null);
      }
      for (const name of extra.keys()) {
        await page.goto(url + name);
        assert.equal(await page.evaluate(() => document.querySelector("relay-scope").shadowRoot.textContent), tooOld);
      }
    },
  );
}

const unparsable = "let a = @;";

browserTest("the site says what it needs when its script does not parse", async (page, context) => {
  const edit = (path, body) => (path.endsWith("/main.js") ? unparsable + body : body);
  await page.goto((await host(context, site, { edit })).url);
  assert.match(await textWith(page, requirement), /did not start \(.*SyntaxError/);
});

browserTest("an exported file says what it needs when its script does not parse", async (page, context) => {
  const html = readFileSync(join(site, "standalone.html"), "utf8");
  const [, script] = /<script type="module">(.*?)<\/script>/s.exec(html);
  const [hash, newHash] = [script, unparsable].map((text) => createHash("sha256").update(text).digest("base64"));
  const broken = html.replace(script, unparsable).replace(hash, newHash);
  await page.goto(pathToFileURL(scratchFile(context, "run.html", broken)).href);
  assert.match(await textWith(page, requirement), /did not start \(.*SyntaxError/);
});

browserTest("the site says so when its script does not load", async (page, context) => {
  const edit = (path, body) => (path.endsWith("/index.html") ? String(body).replace("main.js", "absent.js") : body);
  await page.goto((await host(context, site, { edit })).url);
  assert.match(await textWith(page, "did not load"), /web server/);
});

test("the scripts that hold the message have only syntax that old browsers parse", () => {
  for (const [file, target] of Object.entries({ "app/startup.js": "es2015", "embed/relay-scope.js": "es2017" })) {
    const code = readFileSync(join(site, file), "utf8");
    assert.ok(transformSync(code, { target }).code === transformSync(code).code, `${file} is newer than ${target}`);
  }
});
