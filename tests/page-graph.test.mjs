// The graph panel, used as a person would use it in real Chromium.

import assert from "node:assert/strict";
import { downloadBy, eventually } from "./support/chromium.mjs";
import { pageTests, pickFiles, settled } from "./support/page.mjs";

const pageTest = pageTests();

const canvas = (page) => page.getByRole("application", { name: "Data flow" });
const node = (page, name, state) => canvas(page).getByRole("button", { name: new RegExp(`^${name},`), ...state });
const group = (page, title, expanded) => canvas(page).getByRole("button", { name: `Group ${title}`, expanded });
const button = (page, name) => page.getByRole("button", { name, exact: true });
const selected = (page, name) => node(page, name, { pressed: true }).waitFor();

async function open(page, text) {
  await pickFiles(page, { name: "model.relay", mimeType: "text/plain", buffer: Buffer.from(text) });
  await page.getByText(/^Ran (?!19 )/).waitFor();
  await settled(page);
}

async function find(page, query) {
  await page.getByLabel("Find a node").fill(query);
  await page.keyboard.press("Enter");
}

async function isInView(page, locator) {
  const [frame, box] = [await canvas(page).boundingBox(), await locator.boundingBox()];
  const within = (start, size) => box[start] >= frame[start] && box[start] + box[size] <= frame[start] + frame[size];
  return within("x", "width") && within("y", "height");
}

function assertNear(actual, expected) {
  assert.ok(Math.abs(actual - expected) < 1.5, `${actual} is not near ${expected}`);
}

const scoped = `def @main(%x: Tensor[(1, 4), float32], %w: Tensor[(3, 4), float32]) {
  %0 = nn.dense(%x, %w) /* span=first/dense:0:0 */;
  %1 = abs(%0) /* span=first/abs:0:0 */;
  %2 = exp(%1) /* span=first/exp:0:0 */;
  %3 = negative(%2) /* span=<b>&second/negative:0:0 */;
  %4 = sqrt(%3) /* span=<b>&second/sqrt:0:0 */;
  %5 = add(%4, %2) /* span=<b>&second/add:0:0 */;
  %6 = exp(%5);
  if (True) { %5 } else { %7 = tanh(%5); add(%6, %7) }
}`;

pageTest("selects by pointer, by search and by arrow keys, and keeps the selection in view", async (page) => {
  await canvas(page).getByText("1×6×13×13").waitFor();
  await node(page, "%0").click();
  await selected(page, "%0");
  for (const [key, name] of [
    ["ArrowDown", "%1"],
    ["ArrowUp", "%0"],
    ["ArrowUp", "digit"],
    ["ArrowRight", "v_param_1"],
  ]) {
    await page.keyboard.press(key);
    await selected(page, name);
  }
  await find(page, "softmax");
  await selected(page, "output");
  assert.ok(await isInView(page, node(page, "output")));
  await find(page, "conv2d");
  await page.keyboard.press("Enter");
  await page.getByText("2 of 2").waitFor();
  await selected(page, "%4");
  assert.ok(await isInView(page, node(page, "%4")));
  await find(page, "no such thing");
  await page.getByText("none found").waitFor();
});

pageTest("pans and zooms by mouse, wheel, keys and fingers, and stays put through a run", async (page) => {
  const place = () => node(page, "%3").boundingBox();
  const start = await place();
  await page.mouse.move(start.x + 20, start.y + 10);
  await page.mouse.down();
  await page.mouse.move(start.x + 50, start.y - 30, { steps: 3 });
  await page.mouse.up();
  assertNear((await place()).x, start.x + 30);
  assert.equal(await node(page, "%3", { pressed: true }).count(), 0, "a drag is not a click");
  await canvas(page).dispatchEvent("wheel", { deltaY: 25 });
  await page.keyboard.press("Shift+ArrowUp");
  const panned = await place();
  assertNear(panned.y, start.y - 40 - 25 + 80);

  await canvas(page).dispatchEvent("wheel", { deltaY: -20, ctrlKey: true, clientX: panned.x, clientY: panned.y });
  const zoomed = await place();
  assert.ok(zoomed.width > 1.1 * panned.width);
  assertNear(zoomed.y, panned.y);

  const screen = await page.context().newCDPSession(page);
  const touch = (type, ...spreads) => {
    const touchPoints = spreads.map((dy, id) => ({ id, x: zoomed.x + 40, y: zoomed.y + dy }));
    return screen.send("Input.dispatchTouchEvent", { type, touchPoints });
  };
  await touch("touchStart", -100, 100);
  await touch("touchMove", -50, 50);
  await touch("touchEnd");
  // Unlike the mouse's, these calls return before the page has seen the event.
  await eventually(async () => assertNear((await place()).width, zoomed.width / 2));
  const pinched = await place();

  await button(page, "Run").click();
  await settled(page);
  assert.deepEqual(await place(), pinched);
  await button(page, "Fit to view").click();
  for (const name of ["digit", "output"]) assert.ok(await isInView(page, node(page, name)));
});

pageTest("closes and opens groups, opens one to show a node, and marks what is generated or not run", async (page) => {
  await open(page, scoped);
  assert.match(await node(page, "w").textContent(), /generated.*~w3×4/);
  assert.match(await node(page, "%7").locator("title").textContent(), /not run$/);
  const opacity = (name) => node(page, name).evaluate((head) => Number(getComputedStyle(head.parentNode).opacity));
  assert.ok((await opacity("%7")) < (await opacity("%5")));

  await button(page, "Fit to view").click();
  const before = await group(page, "first", true).boundingBox();
  await group(page, "first", true).click();
  assertNear((await group(page, "first", false).boundingBox()).y, before.y);
  assert.equal(await node(page, "%1").count(), 0);
  await find(page, "first/abs");
  await selected(page, "%1");
  await canvas(page).press("Enter");
  await group(page, "first", false).waitFor();
  await button(page, "Close all groups").click();
  await group(page, "<b>&second", false).waitFor();
  await button(page, "Open all groups").click();
  await selected(page, "%1");
});

pageTest("colours by NaN, and exports a picture that stands alone", async (page, _, newPage) => {
  await open(page, scoped);
  await page.getByLabel("Colour by").selectOption("NaN");
  await page.getByRole("list", { name: "Legend" }).getByText("infinity").waitFor();
  await canvas(page).getByText("3 NaN").first().waitFor();
  const fill = (name) =>
    node(page, name)
      .locator("rect")
      .evaluate((rect) => getComputedStyle(rect).fill);
  assert.equal(await fill("%4"), "rgb(255, 0, 200)");
  assert.notEqual(await fill("%3"), await fill("%4"));

  const svg = String(await downloadBy(button(page, "Export as SVG")));
  assert.doesNotMatch(svg, /var\(|light-dark|class=|href/);
  const viewer = await newPage();
  await viewer.goto(`data:image/svg+xml,${encodeURIComponent(svg)}`);
  const texts = await viewer.locator("svg text").allTextContents();
  for (const text of ["nn.dense", "tanh", "1×3", "<b>&second", "3 NaN", "infinity"])
    assert.ok(texts.includes(text), text);
});

pageTest("draws only what is in view of 5,000 nodes", async (page) => {
  const lines = Array.from(
    { length: 4998 },
    (_, i) => `%${i + 1} = ${i % 4 === 3 ? `add(%${i}, %${i - 3})` : `tanh(%${i})`};`,
  );
  await open(page, `def @main(%x: Tensor[(2), float32]) {\n%0 = abs(%x);\n${lines.join("\n")}\nabs(%4998) }`);
  await find(page, "%2500");
  await selected(page, "%2500");
  assert.ok(await isInView(page, node(page, "%2500")));
  assert.ok((await canvas(page).getByRole("button").count()) < 100);
  await button(page, "Fit to view").click();
  assert.ok((await canvas(page).locator("*").count()) < 100);
  await canvas(page).click();
  await canvas(page).getByText("tanh", { exact: true }).first().waitFor();
});
