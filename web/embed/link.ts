// The link that opens a figure in the inspector.
import { effect } from "@preact/signals";
import { encodeLink, filesOf, mapFiles, type SceneFile, withCarriedFiles } from "relayscope";
import type { Store } from "../logic/store.js";
import { handOver } from "../share/handover.js";
import { usedPartOf } from "../share/outgoing.js";

/** In base 64 this stays under the mebibyte that Firefox allows an address. */
const mostCarried = 640 * 1024;

/** What is used of a reference is known only once it has been compared. */
async function compared({ scene, runs, comparing }: Store): Promise<void> {
  let stop = () => {};
  await new Promise<void>((resolve) => {
    stop = effect(() => {
      if (!scene.value.reference || !(runs.busy.value || comparing.busy.value)) resolve();
    });
  });
  stop();
}

/**
 * The inspector fetches from another origin only with CORS and its user's agreement, so such files go along if they fit.
 * `absent` are the files that do not go along.
 */
export async function figureLink(store: Store, inspector: string | undefined) {
  const base = inspector === undefined ? undefined : new URL(inspector, document.baseURI);
  await compared(store);
  // A URL that has lost its query may lead nowhere.
  const intact = new Set(filesOf(store.scene.value).map(({ url }) => url));
  const isBeside = ({ url }: SceneFile) =>
    isSecureContext && url !== undefined && intact.has(url) && new URL(url, document.baseURI).origin === base?.origin;
  let room = mostCarried;
  const fits = (file: SceneFile) => {
    if (isBeside(file) || file.size > room) return false;
    room -= file.size;
    return true;
  };
  const used = await usedPartOf(store, mostCarried);
  const carrying = await withCarriedFiles(used.scene, (file) => store.readFile(file), fits);
  const scene = await mapFiles(carrying, (file) => (file.bytes ? { ...file, url: undefined } : file));
  return { href: await encodeLink(scene, { base }), absent: filesOf(scene).filter(({ bytes }) => !bytes) };
}

export const inspectorLink = async (store: Store, inspector: string | undefined): Promise<string> =>
  (await figureLink(store, inspector)).href;

/** The tab is opened at once, since a browser allows that only just after a click. */
export async function openInspector(store: Store, inspector: string): Promise<void> {
  const tab = open("", "_blank");
  if (!tab) throw new Error("The browser did not let this page open a tab.");
  try {
    const { href, absent } = await figureLink(store, inspector);
    handOver(tab, href, store.files.select(absent));
  } catch (error) {
    tab.close();
    throw error;
  }
}
