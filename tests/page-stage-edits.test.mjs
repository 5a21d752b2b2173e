// Edits and stops wait at the stage or module that they were made in, in real Chromium.
import assert from "node:assert/strict";
import { decodeLink, encodeLink } from "relayscope";
import { assertAccessible } from "./support/access.mjs";
import { annotation, download, pageTests, settled, tensorHeading } from "./support/page.mjs";
import { floats } from "./support/secrets.mjs";
import { saved } from "./support/workspaces.mjs";

const pageTest = pageTests();

/** Every stage has a node called %1. */
const text = `def @main(%x: Tensor[(2), float32]) {
  %0 = add(1f, 2f);
  %1 = multiply(%x, %0);
  %2 = add(%1, 1f);
  negative(%2)
}
`;
const [plain, zeroed] = [
  [-4, -7],
  [-1, -7],
];
const button = (page, name) => page.getByRole("button", { name }).first();
const listed = (page, words) => page.getByRole("list", { name: "Changes to the run" }).getByText(words).waitFor();
const stage = (page, name) => button(page.getByRole("navigation", { name: "Stages" }), new RegExp(`^${name}`));

const outputOf = async (page) => [...(await download(page, "output")).data];

async function open(page, parts) {
  await page.goto(
    await encodeLink(
      { model: text, inputs: { x: floats(1, 2) }, view: { drawer: "passes" }, ...parts },
      { base: page.url() },
    ),
  );
  await page.getByRole("button", { name: /^Workspaces: Shared/ }).waitFor();
  await settled(page);
}

async function zero(page, name) {
  await annotation(page, name).click();
  await tensorHeading(page, name).waitFor();
  await button(page, /^Zero /).click();
  await listed(page, `${name} zeroed`);
}

pageTest("an edit stays through a change of level, waits at another stage, and survives a reload", async (page) => {
  await open(page);
  await zero(page, "%1");
  await page.getByLabel("Level").selectOption("2");
  assert.deepEqual(await outputOf(page), zeroed);

  await stage(page, "FoldConstant").click();
  await listed(page, "%1 zeroed at 0 on axis 0, waiting at the source");
  assert.deepEqual(await outputOf(page), plain);
  await assertAccessible(page);
  await button(page, /^Share$/).click();
  await page.getByRole("region", { name: "Left out" }).getByText("waiting edits").waitFor();
  await page.locator("button:enabled", { hasText: "Copy link" }).waitFor();
  assert.deepEqual((await decodeLink(await page.getByLabel("Link", { exact: true }).inputValue())).edits, []);
  await page.keyboard.press("Escape");

  await saved(page);
  await page.reload();
  await listed(page, "waiting at the source");
  await settled(page);
  await button(page, /^Undo: Run as it is/).click();
  assert.deepEqual(await outputOf(page), zeroed);
});

pageTest("a stage's edit and stop wait through another level and a pass left out", async (page) => {
  const edits = [{ kind: "zero", node: "%1", axis: 0, index: 0 }];
  await open(page, {
    stage: { optLevel: 3, disable: [], pass: "FoldConstant", occurrence: 1 },
    edits,
    until: ["output"],
  });
  const moves = [
    () => page.getByLabel("Level").selectOption("1"),
    () => button(page, "Leave out FoldConstant").click(),
  ];
  for (const move of moves) {
    await move();
    await listed(page, "Stopped at output, waiting at FoldConstant at level 3");
    assert.deepEqual(await outputOf(page), plain);
    await button(page, /^Go back: %1 zeroed/).click();
    assert.deepEqual(await outputOf(page), zeroed);
  }
  await stage(page, "Source").click();
  await button(page, /^Undo: %1 zeroed.*waiting/).click();
  await button(page, /^Go back: Stopped/).click();
  assert.deepEqual(await outputOf(page), plain);
});

pageTest("an edit waits at its module", async (page) => {
  await open(page, { model: `${text}After\n${text.replace("%1, 1f", "%1, 2f")}`, view: {} });
  await zero(page, "%1");
  await page.getByLabel("Module").selectOption("1");
  await listed(page, "waiting at the source of module 1");
  assert.deepEqual(await outputOf(page), [-5, -8]);
  await button(page, /^Go back/).click();
  assert.deepEqual(await outputOf(page), zeroed);
});
