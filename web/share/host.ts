// What differs between the inspector at an address and the inspector as an exported file.

/** An exported file's own HTML, taken before anything is drawn into it. */
export const exportedPage: string | undefined = document.getElementById("relayscope-scene")
  ? `<!doctype html>\n${document.documentElement.outerHTML}`
  : undefined;

/** A file's path would tell others about its reader's disk, so its links are for `relayscope open`'s usual address. */
export const linkBase: string = exportedPage ? "http://127.0.0.1:8130/" : location.origin + location.pathname;

/** The page that an export fills in. */
export async function readTemplate(): Promise<string> {
  if (exportedPage) return exportedPage;
  const response = await fetch("standalone.html").catch(() => undefined);
  if (!response?.ok) throw new Error("The inspector's standalone.html could not be fetched.");
  return response.text();
}
