// Hands a scene to its reader, as a link or as a page.
import { readFile } from "node:fs/promises";
import {
  encodeLink,
  encodePage,
  filesByName,
  linkWarnings,
  type Scene,
  type SceneFileReader,
  withSmallFiles,
} from "relayscope";
import type { Arguments, Option } from "./command.js";
import { reportWarning, warnings } from "./diagnostics.js";
import { inspectorFile, usualPort } from "./inspector.js";
import { printJson, stderr, stdout } from "./terminal.js";
import { listSome } from "./words.js";
import type { Output } from "./writing.js";

export const baseOption = {
  base: { value: "URL", help: "The address of a copy of the inspector; by default that of `relayscope open`" },
} satisfies Record<string, Option>;

/** The files of a scene made here all have their bytes. */
export const readCarried: SceneFileReader = async (file) => file.bytes as Uint8Array;

export async function linkOf(scene: Scene, args: Arguments): Promise<{ url: string; needs: string[] }> {
  const shared = await withSmallFiles(scene, readCarried);
  const url = await encodeLink(shared, { base: args.text("base") ?? `http://127.0.0.1:${usualPort}/` });
  return { url, needs: filesByName(shared) };
}

/** `out` is a file to write it to as well, and `details` are added to the JSON. */
export async function printLink(scene: Scene, args: Arguments, { out, details }: { out?: Output; details?: object }) {
  const { url, needs } = await linkOf(scene, args);
  const troubles = linkWarnings(url);
  await out?.write(Buffer.from(`${url}\n`));

  troubles.forEach(reportWarning);
  if (needs.length > 0) reportWarning(`too large for the link, and so only named in it: ${listSome(needs)}`);
  if (troubles.length + needs.length > 0) {
    stderr.print([`${details ? "--out FILE.html" : "`relayscope html`"} writes one file that holds everything.`]);
  }
  if (args.has("json")) printJson({ ...details, url, warnings, needs });
  else stdout.print([url]);
}

export async function savePage(scene: Scene, args: Arguments, out: Output, details?: object): Promise<void> {
  const template = await readFile(inspectorFile("standalone.html"), "utf8");
  const page = Buffer.from(await encodePage(template, scene, readCarried));
  await out.write(page);
  stderr.print([`Saved ${out.path} (${(page.length / 1e6).toFixed(1)} MB)`]);
  if (args.has("json")) printJson({ ...details, out: out.path, bytes: page.length, warnings });
}
