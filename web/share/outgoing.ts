// Turns what is on show into a link, or into a page to export.
import {
  encodeLink,
  encodePage,
  filesByName,
  filesOf,
  linkWarnings,
  listContents,
  mapFiles,
  type Scene,
  type SceneFile,
  type SharedItem,
  type UsedPart,
  withCarriedFiles,
  withSmallFiles,
} from "relayscope";
import type { Store } from "../logic/store.js";

export interface Link {
  url: string;
  warnings: string[];
  contents: SharedItem[];
  /** The files that the reader must already have. */
  needs: string[];
  /** Whether there are files that it could carry, or else name. */
  hasSmallFiles: boolean;
  /** In its fingerprint. */
  nodeCount: number;
}

/** What the run on show uses. No `part` of a file is made that is larger than `largest`. */
export async function usedPartOf(store: Store, largest?: number): Promise<UsedPart> {
  const { engine, comparing } = store;
  const run = store.runs.sound.value?.id;
  const compared = comparing.latest.value;
  const result = compared?.run === run && !comparing.busy.value ? compared?.result : undefined;
  const comparison = result && { unmatched: result.unmatched, ambiguous: result.ambiguous };
  // What `relayscope open` serves is gone once it stops.
  const scene = await mapFiles(store.scene.value, (file) =>
    file.url?.startsWith("served/") ? { ...file, url: undefined } : file,
  );
  return engine.call("usedPart", { run, comparison, largest, ...store.files.about(scene) });
}

/** A run that failed is worth sharing too, and goes without a fingerprint. */
export async function partToShare(store: Store): Promise<UsedPart> {
  const run = store.runs.sound.value?.id;
  const [used, fingerprint] = await Promise.all([
    usedPartOf(store),
    run === undefined ? undefined : store.engine.call("fingerprint", { run, include: store.scene.value.until }),
  ]);
  return { ...used, scene: { ...used.scene, fingerprint } };
}

export async function makeLink(store: Store, scene: Scene, base: string, carriesFiles: boolean): Promise<Link> {
  const read = (file: SceneFile) => store.readFile(file);
  const carrying = await withSmallFiles(scene, read);
  // A file that is only named is the whole one, since nobody has the part.
  const shared = carriesFiles ? carrying : await withCarriedFiles(scene, read, () => false);
  const url = await encodeLink(shared, { base });
  return {
    url,
    warnings: linkWarnings(url),
    contents: listContents(shared, "link"),
    needs: filesByName(shared),
    hasSmallFiles: filesOf(carrying).some(({ bytes }) => bytes),
    nodeCount: scene.fingerprint?.nodes.length ?? 0,
  };
}

export function makePage(store: Store, scene: Scene, template: string): Promise<string> {
  return encodePage(template, scene, (file) => store.readFile(file));
}
