// Random actions in two tabs of Chromium. Whatever they reached can be reached afterwards, unless it was deleted.
import assert from "node:assert/strict";
import fc from "fast-check";
import { encodeLink } from "relayscope";
import { click, editor, fileOf, paste, pickFiles, settled } from "./support/page.mjs";
import {
  arrayFile,
  listedNames,
  openList,
  remove,
  rename,
  saved,
  setInput,
  started,
  workspaceTests,
} from "./support/workspaces.mjs";

const workspaceTest = workspaceTests();

const seeds = process.env.RELAYSCOPE_SEED ? [Number(process.env.RELAYSCOPE_SEED)] : [1, 2];

const program = (number) => `def @main(%x: Tensor[(1, 2, 2, 2), float32], %w: Tensor[(2), float32]) {
  %0 = multiply(%x, %w);
  add(%0, ${number}f)
}`;

/** The ids of the workspace and of its step. */
const placeOf = async (page) => (await page.locator(".workspace-bar").getAttribute("data-place")).split(" ");

/** All that the user sees of a state. The ranges beside the lines depend on the contents of its files and inputs. */
async function stateOf(page) {
  await settled(page);
  const parts = [".cm-line", ".inputs-chip span", ".source-changes li", "[data-status=missing-file]"];
  const hasRun = (await page.locator(".run-status output").textContent()).startsWith("Ran");
  if (hasRun) await page.locator(".annotation").first().waitFor();
  const texts = (hasRun ? [...parts, ".annotation"] : parts).map((part) => page.locator(part).allTextContents());
  return JSON.stringify(await Promise.all(texts));
}

/** Does something that opens another workspace or makes a step, and waits for that. */
async function moving(page, action) {
  const before = (await placeOf(page)).join(" ");
  await action();
  await page.locator(`.workspace-bar:not([data-place="${before}"])`).waitFor();
}

async function pressIfThere(page, locator, number = 0) {
  const count = await locator.count();
  if (count > 0) await moving(page, () => locator.nth(number % count).click());
}

const ifRun = (action) => async (page, number) => {
  if ((await page.getByRole("button", { name: "Set x" }).count()) > 0 && !(await page.locator(".stale-note").count()))
    await action(page, number);
};

const enabled = (page, name) => page.getByRole("button", { name, exact: true, disabled: false });

/** Presses the button of that index in a list of the dialog, and gives how many there are. */
async function choose(page, list, index) {
  const dialog = await openList(page);
  const buttons = dialog.getByRole("list", { name: list }).locator("li > :first-child");
  const count = await buttons.count();
  await buttons.nth((index + count) % count).click();
  await dialog.waitFor({ state: "detached" });
  return count;
}

/** Each gets a tab, a number that no other action has had, and the session. */
const actions = {
  paste: (page, number) => moving(page, () => paste(page, program(number))),
  dropModel: (page, number) =>
    moving(page, () => pickFiles(page, [fileOf("model.relay", program(number)), arrayFile("w.npy", [number, 1])])),
  dropWeights: ifRun((page, number) => moving(page, () => pickFiles(page, [arrayFile("w.npy", [2, number])]))),
  async type(page, number) {
    await editor(page).press("ControlOrMeta+End");
    await page.keyboard.press("ControlOrMeta+Home");
    await moving(page, () => page.keyboard.insertText(`/* ${number} */ `));
  },
  async typeOverAll(page) {
    await editor(page).press("ControlOrMeta+a");
    if ((await editor(page).innerText()) !== "x") await moving(page, () => page.keyboard.type("x"));
  },
  setInput: ifRun((page, number) => setInput(page, "x", String(number))),
  zero: ifRun(async (page) => {
    if ((await page.locator(".source-changes li").count()) > 0) return;
    await page.locator('.annotation[data-name="%0"]').click();
    await moving(page, () => page.getByRole("button", { name: /^Zero/ }).click());
  }),
  takeOut: (page, number) => pressIfThere(page, page.locator(".inputs-chip button"), number),
  undo: (page) => pressIfThere(page, enabled(page, "Undo")),
  redo: (page) => pressIfThere(page, enabled(page, "Redo")),
  goToStep: (page, number) => choose(page, "History", number),
  blank: (page) => moving(page, () => page.getByLabel("Examples").selectOption("Blank page")),
  async link(page, number, { url }) {
    await moving(page, async () => page.goto(await encodeLink({ model: program(number) }, { base: url })));
    if (number % 2) await click(page, "Keep as my work");
  },
  reopen: (page, number) => choose(page, "Recent workspaces", number),
  async reload(page) {
    await page.reload();
    await started(page);
  },
  rename: (page, number) => rename(page, undefined, `Number ${number}`),
  async remove(page, _, session) {
    const [id] = await placeOf(page);
    await remove(page);
    session.reached = session.reached.filter((one) => one.id !== id);
  },
  async replaceTab(page, _, { tabs, newTab }) {
    await page.close();
    tabs[tabs.indexOf(page)] = await newTab();
  },
  async restart(_page, _, session) {
    session.tabs = [await session.restart(), await session.newTab()];
  },
};

/** Every action once in each tab, and the changes more often, in any order. */
const names = [...Object.keys(actions), ..."type type setInput setInput dropWeights dropModel undo undo".split(" ")];
const deck = names.flatMap((name) => [
  [name, 0],
  [name, 1],
]);
const anOrder = fc.shuffledSubarray(deck, { minLength: deck.length });

for (const seed of seeds) {
  workspaceTest(`no state is lost in two tabs, with seed ${seed}`, async (browser) => {
    const first = await browser.newTab();
    await actions.dropModel(first, 1);
    await saved(first);
    const session = { ...browser, tabs: [first, await browser.newTab()], reached: [] };
    for (const [index, [action, tab]] of fc.sample(anOrder, { seed, numRuns: 1 })[0].entries()) {
      await actions[action](session.tabs[tab], index + 2, session);
      const page = session.tabs[tab];
      const state = await stateOf(page);
      await saved(page);
      // An example, a link or a copy that is as it came is still where it came from.
      const isOwn = (await page.locator(".workspace-status").textContent()) !== "Unchanged";
      if (isOwn) session.reached.push({ id: (await placeOf(page))[0], state, after: `${index} ${action}` });
    }

    const page = await browser.restart();
    const found = new Set();
    for (const _ of await listedNames(page)) {
      // Opening the last in the list puts it first.
      await choose(page, "Recent workspaces", -1);
      for (let [index, count] = [0, 1]; index < count; index++) {
        count = await choose(page, "History", index);
        found.add(await stateOf(page));
      }
    }
    assert.ok(new Set(session.reached.map(({ state }) => state)).size >= 10);
    assert.deepEqual(
      session.reached.filter(({ state }) => !found.has(state)),
      [],
    );
  });
}
