// Times the inspector in Chromium, from a user's action to the frame that shows its result.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import { serve } from "../cli/server.js";
import { launchChromium } from "./hosts.js";
import { buildNetwork } from "./networks.js";

const FOLDER = "build/bench";
const GRAPH_NODES = 5000;
const HEADING = ".tensor-panel h2";

function writeModel(name: string, contents: string | Uint8Array): string {
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(`${FOLDER}/${name}`, contents);
  return `${FOLDER}/${name}`;
}

/** Residual blocks of four nodes, each with a weight of its own. */
function longProgram(): string {
  const blocks = Array.from({ length: GRAPH_NODES / 4 }, (_, block) => {
    const [n, from] = [4 * block, block === 0 ? "%x" : `%${4 * block - 1}`];
    return `  %${n} = nn.dense(${from}, %w${block});\n  %${n + 1} = nn.relu(%${n});\n  %${n + 2} = add(%${n + 1}, ${from});\n  %${n + 3} = tanh(%${n + 2});`;
  });
  const weights = blocks.map((_, block) => `%w${block}: Tensor[(16, 16), float32]`);
  return `def @main(%x: Tensor[(1, 16), float32], ${weights.join(", ")}) {\n${blocks.join("\n")}\n  %${GRAPH_NODES - 1}\n}\n`;
}

async function open(page: Page, path: string, nodes: RegExp): Promise<void> {
  await page.getByLabel("Open files…").setInputFiles(path);
  await page.locator(".run-status output", { hasText: nodes }).waitFor();
}

/** Runs in the page. From the next key press until another tensor has been painted. */
function watchNextSelection(selector: string): { time: Promise<number> } {
  const nameNow = () => document.querySelector(selector)?.textContent;
  const before = nameNow();
  const time = new Promise<number>((resolve) => {
    const wait = (start: number) =>
      requestAnimationFrame(() => {
        if (nameNow() === before) wait(start);
        else setTimeout(() => resolve(performance.now() - start));
      });
    addEventListener("keydown", (event) => wait(event.timeStamp), { once: true, capture: true });
  });
  return { time };
}

/** Steps down the source, through every node. */
async function timeSelections(page: Page): Promise<number[]> {
  const { net } = buildNetwork("resnet50", 1, 1);
  await open(page, writeModel("resnet50.onnx", net.encode(net.tensors.slice(-1))), /Ran \d{3} layers/);
  await page.getByLabel("Relay nodes").check();
  const count = Number(/\d+/.exec(await page.locator(".run-status output").innerText()));
  await page.getByRole("textbox", { name: "Relay text" }).press("ControlOrMeta+Home");
  await page.locator(".cm-line", { hasText: /^\s*%0 = / }).click({ position: { x: 4, y: 8 } });
  await page.locator(HEADING, { hasText: /^%0$/ }).waitFor();
  const times: number[] = [];
  while (times.length < count - 1) {
    const watch = await page.evaluateHandle(watchNextSelection, HEADING);
    await page.keyboard.press("ArrowDown");
    times.push(await watch.evaluate(({ time }) => time));
  }
  return times;
}

async function timeGraph(page: Page): Promise<number> {
  const path = writeModel("long.relay", longProgram());
  const start = performance.now();
  await open(page, path, /Ran 5,000 nodes/);
  const node = page.getByRole("application", { name: "Data flow" }).locator(`[data-name="%${GRAPH_NODES - 2}"]`);
  await node.click();
  await page.locator(HEADING, { hasText: `%${GRAPH_NODES - 2}` }).waitFor();
  return performance.now() - start;
}

export async function measurePage(rounds: number) {
  const url = await serve("dist/web", 0, { keepsProcessAlive: false });
  const browser = await launchChromium();
  const onFreshPage = async <T>(measure: (page: Page) => Promise<T>) => {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    page.setDefaultTimeout(120_000);
    await page.goto(url);
    await page.locator(HEADING).waitFor();
    return measure(page).finally(() => page.close());
  };
  try {
    const graphs: number[] = [];
    while (graphs.length < rounds) graphs.push(await onFreshPage(timeGraph));
    const scriptBytes = gzipSync(readFileSync("dist/web/app/main.js")).length;
    return { graphs, scriptBytes, selections: await onFreshPage(timeSelections) };
  } finally {
    await browser.close();
  }
}
