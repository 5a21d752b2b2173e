// Opens what the address bar names, and keeps the two in step.
import { batch, effect, signal } from "@preact/signals";
import { decodeLink, decodePage, encodeLink, isLink, type Scene } from "relayscope";
import { deskOf } from "../arrivals/desk.js";
import type { Store } from "../logic/store.js";
import type { WorkStore } from "../workspaces/store.js";
import { isOnFiguresSite, withHandedFiles } from "./handover.js";
import { exportedPage } from "./host.js";

/** Why the link in the address bar was not opened. */
export const linkFailure = signal<string | undefined>(undefined);

/** Firefox refuses an address of more than a mebibyte. */
const longestFragment = 1e6;
let attempts = 0;
/** Which of the store's openings the address bar's link is. */
let linkedOpening: number | undefined;

async function openLinked(store: Store, scene: Scene): Promise<void> {
  const [fragment, opening] = [location.hash, store.openings.value + 1];
  await batch(() => {
    linkedOpening = opening;
    return store.open(scene, { shared: true });
  });
  if (opening !== store.openings.value) return;
  for (const file of store.missingFiles.value)
    if (isOnFiguresSite(file, fragment)) void deskOf(store).fetchMissing(file);
}

/** `relayscope open` serves a scene that is too large for an address. */
async function readServed(store: Store, token: string): Promise<Scene> {
  const served = await store.files.download(`served/${token}/scene`, { agreed: false }).catch(() => {
    throw new Error("this address is from a `relayscope open` that is no longer running");
  });
  return decodeLink(await served.text());
}

function sceneAt(store: Store, fragment: string): Promise<Scene> | undefined {
  const token = /^#served=([\w-]+)/.exec(fragment)?.[1];
  if (token) return readServed(store, token);
  if (isLink(fragment) || (fragment !== "" && "#scene=".startsWith(fragment)))
    return decodeLink(fragment).then((scene) => withHandedFiles(scene, fragment));
  return exportedPage === undefined ? undefined : decodePage(exportedPage);
}

async function follow(store: WorkStore): Promise<void> {
  const attempt = ++attempts;
  const outcome = await sceneAt(store, location.hash)?.catch((error: Error) => error);
  if (attempt !== attempts) return;
  linkFailure.value = outcome instanceof Error ? outcome.message : undefined;
  if (outcome && !(outcome instanceof Error)) await openLinked(store, outcome);
  else if (store.shared.value || store.openings.value === 0) await store.openOwnWork();
}

/** Without this, a reload would open the link again in place of what is on show. */
function leaveLink(): void {
  if (location.hash) history.pushState(null, "", location.href.split("#")[0]);
}

export function dismissFailure(): void {
  linkFailure.value = undefined;
  if (linkedOpening === undefined) leaveLink();
}

/** Rejects, and changes nothing, if the link cannot be read. */
export async function openPasted(store: Store, text: string): Promise<void> {
  const scene = await decodeLink(text);
  const fragment = await encodeLink(scene);
  attempts++;
  linkFailure.value = undefined;
  if (fragment.length > longestFragment) leaveLink();
  else history.pushState(null, "", fragment);
  void openLinked(store, scene);
}

/** A link pasted over the page, even into the editor, is meant to be opened. Dialogs' fields take it as text. */
function interceptPaste(store: Store, event: ClipboardEvent): void {
  const text = event.clipboardData?.getData("text/plain") ?? "";
  if (!/^\s*[<(]?https?:\S*#scene=/.test(text) || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  event.stopPropagation();
  openPasted(store, text).catch((error: Error) => {
    linkFailure.value = error.message;
  });
}

/** Opens the link in the address bar, an exported file's own scene, or else the user's work. */
export function openFromLocation(store: WorkStore): void {
  addEventListener("hashchange", () => void follow(store));
  addEventListener("paste", (event) => interceptPaste(store, event), { capture: true });
  effect(() => {
    const [opening, standing] = [store.openings.value, store.workspace.value.standing.value];
    if (linkedOpening === undefined || (opening === linkedOpening && standing === "visit")) return;
    linkedOpening = undefined;
    if (linkFailure.peek() === undefined) leaveLink();
  });
  void follow(store);
}
