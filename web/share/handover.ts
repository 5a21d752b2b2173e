// A figure hands the files that its link cannot carry to the tab that it opens.
import { mapFiles, type Scene, type SceneFile, sha256Of } from "relayscope";

/** It follows the link's data, where readers of links ignore it. */
const mark = "&handover";
const request = "relayscope:files";
/** The figure's page may have been left since. The files are then asked for as any link's are. */
const patience = 10_000;

/** Opens a link in `tab`, and gives it the files, by the hashes in the link, whenever it loads. */
export function handOver(tab: Window, link: string, files: Map<string, Blob>): void {
  const { origin } = new URL(link);
  const answer = (event: MessageEvent) => {
    if (tab.closed) removeEventListener("message", answer);
    else if (event.source === tab && event.origin === origin && event.data === request) tab.postMessage(files, origin);
  };
  addEventListener("message", answer);
  tab.location.replace(link + mark);
}

function askOpener(opener: Window): Promise<Map<unknown, unknown> | undefined> {
  return new Promise((resolve) => {
    const finish = (files?: Map<unknown, unknown>) => {
      removeEventListener("message", receive);
      resolve(files);
    };
    const receive = ({ source, data }: MessageEvent) => source === opener && data instanceof Map && finish(data);
    addEventListener("message", receive);
    setTimeout(finish, patience);
    opener.postMessage(request, "*");
  });
}

/** The opener made the link too, so its files are trusted as far as carried ones are, and hashed as those are. */
export async function withHandedFiles(scene: Scene, fragment: string): Promise<Scene> {
  const handed = fragment.endsWith(mark) && window.opener ? await askOpener(window.opener) : undefined;
  return mapFiles(scene, async (file) => {
    const blob = handed?.get(file.sha256);
    if (file.bytes || !(blob instanceof Blob)) return file;
    const bytes = new Uint8Array(await blob.arrayBuffer());
    return { ...file, bytes, size: bytes.length, sha256: await sha256Of(bytes) };
  });
}

/**
 * Isolation for threads cuts a tab off from its opener, which can then hand nothing over. Fetching from the site that the
 * reader has just come from tells no one anything new, so it needs no agreement.
 */
export function isOnFiguresSite({ url }: SceneFile, fragment: string): boolean {
  const originOf = (address = "") => (URL.canParse(address) ? new URL(address).origin : undefined);
  return fragment.endsWith(mark) && document.referrer !== "" && originOf(url) === originOf(document.referrer);
}
