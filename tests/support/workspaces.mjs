// What users do with workspaces.
import { after, before } from "node:test";
import { startServer } from "./browser.mjs";
import { restartingTest } from "./chromium.mjs";
import { settled } from "./page.mjs";

export const workspaceButton = (page) => page.getByRole("button", { name: /^Workspaces: / });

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
  await dialog.getByRole("button", { name: `Open ${name}`, exact: true }).click();
  await dialog.waitFor({ state: "detached" });
  await settled(page);
}

export async function rename(page, name, newName) {
  const dialog = await openList(page);
  await dialog.getByRole("button", { name: `Rename ${name}`, exact: true }).click();
  await dialog.getByLabel("Name", { exact: true }).fill(newName);
  await page.keyboard.press("Enter");
  await dialog.getByText(newName, { exact: true }).waitFor();
  await page.keyboard.press("Escape");
  await dialog.waitFor({ state: "detached" });
}

export async function remove(page, name) {
  const dialog = await openList(page);
  await dialog.getByRole("button", { name: `Delete ${name}`, exact: true }).click();
  const confirm = dialog.getByRole("button", { name: "Delete", exact: true });
  await confirm.click();
  await confirm.waitFor({ state: "detached" });
  await page.keyboard.press("Escape");
  await dialog.waitFor({ state: "detached" });
}

/** Stores work as version 1 did. A tensor's `data` is given as `{ float32: [...] }`, and each file as `[hash, bytes]`. */
export async function storeVersion1(page, work, files = []) {
  const store = async ([json, contents]) => {
    const request = indexedDB.open("relayscope", 1);
    request.onupgradeneeded = () => request.result.createObjectStore("work");
    await new Promise((resolve) => request.addEventListener("success", resolve));
    const transaction = request.result.transaction("work", "readwrite");
    const revived = JSON.parse(json, (_, value) => (value?.float32 ? new Float32Array(value.float32) : value));
    transaction.objectStore("work").put(revived, "work");
    const blobs = contents.map(([hash, bytes]) => [hash, new Blob([new Uint8Array(bytes)])]);
    transaction.objectStore("work").put(new Map(blobs), "files");
    await new Promise((resolve) => transaction.addEventListener("complete", resolve));
  };
  await page.evaluate(store, [JSON.stringify(work), files.map(([hash, bytes]) => [hash, [...bytes]])]);
}
