// What users do with workspaces.
import { after, before } from "node:test";
import { init, writeTensor } from "relayscope";
import { startServer } from "./browser.mjs";
import { restartingTest } from "./chromium.mjs";
import { click, fileOf, settled } from "./page.mjs";

await init();

export const arrayFile = (name, values) =>
  fileOf(name, writeTensor({ dtype: "float32", shape: [values.length], data: Float32Array.from(values) }));

export async function setInput(page, name, numbers) {
  await click(page, `Set ${name}`);
  await page.getByRole("dialog").getByRole("textbox").fill(numbers);
  await click(page, "Use");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await settled(page);
}

const workspaceButton = (page) => page.getByRole("button", { name: /^Workspaces: / });

/** Waits until the workspace on show has this name, and has run. */
export async function showing(page, name) {
  await page.getByRole("button", { name: `Workspaces: ${name}`, exact: true }).waitFor();
  await settled(page);
}

/** Waits until nothing is being written. */
export const saved = (page) => page.locator(".workspace-status", { hasText: /^(Saved|Unchanged)/ }).waitFor();

/** Gives a function that declares a test whose body gets `{ url, folder, newPage(), newTab(url?), restart() }`. */
export function workspaceTests() {
  let server;
  before(async () => {
    server = await startServer();
  });
  after(() => server?.stop());
  return (name, body) =>
    restartingTest(name, ({ folder, newPage, quit }, context) => {
      const newTab = async (url = server.url) => {
        const page = await newPage();
        await page.goto(url);
        await started(page);
        return page;
      };
      const restart = async () => {
        await quit();
        return newTab();
      };
      return body({ url: server.url, folder, newPage, newTab, restart }, context);
    });
}

/** Waits until a page that has just loaded shows a workspace. */
export async function started(page) {
  await page.waitForFunction(() => document.title !== "Relayscope");
  await settled(page);
}

export async function openList(page) {
  await workspaceButton(page).click();
  const dialog = page.getByRole("dialog", { name: "Workspaces" });
  await dialog.locator("ul[aria-busy=false]").waitFor();
  return dialog;
}

export async function listedNames(page) {
  const dialog = await openList(page);
  const names = await dialog.locator("ul > li > button > :first-child").allTextContents();
  await page.keyboard.press("Escape");
  await dialog.waitFor({ state: "detached" });
  return names;
}

export async function reopen(page, name) {
  const dialog = await openList(page);
  await dialog.locator("ul").getByText(name, { exact: true }).click();
  await dialog.waitFor({ state: "detached" });
  await settled(page);
}

/** Without a name, it is that of the workspace on show. */
const buttonFor = (dialog, verb, name) =>
  name === undefined
    ? dialog.locator("ul > [aria-current=true]").getByRole("button", { name: verb })
    : dialog.getByRole("button", { name: `${verb} ${name}`, exact: true });

export async function rename(page, name, newName) {
  const dialog = await openList(page);
  await buttonFor(dialog, "Rename", name).click();
  await dialog.getByLabel("Name", { exact: true }).fill(newName);
  await page.keyboard.press("Enter");
  await dialog.getByText(newName, { exact: true }).waitFor();
  await page.keyboard.press("Escape");
  await dialog.waitFor({ state: "detached" });
}

export async function remove(page, name) {
  const dialog = await openList(page);
  await buttonFor(dialog, "Delete", name).click();
  const confirm = dialog.getByRole("button", { name: "Delete", exact: true });
  await confirm.click();
  await confirm.waitFor({ state: "detached" });
  await page.keyboard.press("Escape");
  await dialog.waitFor({ state: "detached" });
}

/** Stores work as version 1 did. A tensor's `data` is given as `{ float32: [...] }`, and each file as `[hash, base64]`. */
export async function storeVersion1(page, work, files = []) {
  const store = async ([json, contents]) => {
    const request = indexedDB.open("relayscope", 1);
    request.onupgradeneeded = () => request.result.createObjectStore("work");
    await new Promise((resolve) => request.addEventListener("success", resolve));
    const transaction = request.result.transaction("work", "readwrite");
    const revived = JSON.parse(json, (_, value) => (value?.float32 ? new Float32Array(value.float32) : value));
    transaction.objectStore("work").put(revived, "work");
    const blobs = contents.map(([hash, text]) => [
      hash,
      new Blob([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))]),
    ]);
    transaction.objectStore("work").put(new Map(blobs), "files");
    await new Promise((resolve) => transaction.addEventListener("complete", resolve));
  };
  await page.evaluate(store, [JSON.stringify(work), files]);
}
