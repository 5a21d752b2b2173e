// onnxruntime-web's worker is started by another worker and imports its engine, which each browser does in its own way.
import assert from "node:assert/strict";
import { join } from "node:path";
import { browserTests, undrivenFirefoxTest } from "./support/engines.mjs";
import { root } from "./support/files.mjs";
import { host } from "./support/plain-host.mjs";

/** It runs in the page, since no driver may watch Firefox. */
async function pressAndReport() {
  const find = async (selector, text = "") => {
    for (;;) {
      const found = [...document.querySelectorAll(selector)].find(({ textContent }) => textContent.includes(text));
      if (found) return found;
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  };
  await find("header", "Ran 19 nodes");
  (await find(".drawer-tabs button", "Compare")).click();
  (await find(".compare button:enabled", "Check on WebAssembly")).click();
  const { textContent } = await find(".compare-summary, .compare [role=alert]");
  await fetch("report", { method: "POST", body: JSON.stringify(textContent) });
}

async function check(open, context) {
  const edit = (path, body) => (path.endsWith("app/main.js") ? `${body};(${pressAndReport})();` : body);
  const { url, posted } = await host(context, join(root, "dist/web"), { edit });
  await open(url);
  assert.match(await posted, /No difference beyond rounding; 19 of 19 nodes were compared/);
}

const title = "the first example agrees with onnxruntime-web's WebAssembly";
undrivenFirefoxTest(title, check);
browserTests()(title, (page, context) => check((url) => page.goto(url), context), ["WebKit"]);
