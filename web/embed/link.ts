// The link that opens a figure in the inspector.
import { encodeLink, mapFiles, type SceneFile } from "relayscope";
import type { Store } from "../logic/store.js";

/** In base 64 this stays under the mebibyte that Firefox allows an address. */
const mostCarried = 640 * 1024;

/** The inspector fetches from another origin only with CORS and its user's agreement, so such files go along if they fit. */
export async function inspectorLink(store: Store, inspector: string | undefined): Promise<string> {
  const base = inspector === undefined ? undefined : new URL(inspector, document.baseURI);
  const isBeside = ({ url }: SceneFile) => isSecureContext && url !== undefined && new URL(url).origin === base?.origin;
  let room = mostCarried;
  const scene = await mapFiles(store.scene.value, async (file) => {
    if (isBeside(file) || file.size > room) return file;
    room -= file.size;
    return { ...file, url: undefined, bytes: await store.readFile(file) };
  });
  return encodeLink(scene, { base });
}
