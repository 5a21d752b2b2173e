// Turns what is on show into a link, or into a page to export.
import {
  encodeLink,
  encodePage,
  filesByName,
  filesOf,
  linkWarnings,
  mapFiles,
  type Scene,
  withSmallFiles,
} from "relayscope";
import { withoutBytes } from "../logic/scenes.js";
import type { Store } from "../logic/store.js";

export interface Link {
  url: string;
  warnings: string[];
  /** The files that the reader must already have. */
  needs: string[];
  /** Whether there are files that it could carry, or else name. */
  hasSmallFiles: boolean;
  /** In its fingerprint. */
  nodeCount: number;
}

/** A run that failed is worth sharing too, and goes without a fingerprint. */
export async function sceneToShare(store: Store): Promise<Scene> {
  const { latest, problem, busy } = store.runs;
  const [scene, run] = [store.scene.value, problem.value || busy.value ? undefined : latest.value];
  const fingerprint = run && (await store.engine.call("fingerprint", { run: run.id, include: scene.until }));
  // What `relayscope open` serves is gone once it stops.
  return mapFiles({ ...scene, fingerprint }, (file) =>
    file.url?.startsWith("served/") ? { ...file, url: undefined } : file,
  );
}

export async function makeLink(store: Store, scene: Scene, base: string, carriesFiles: boolean): Promise<Link> {
  const carrying = await withSmallFiles(scene, (file) => store.readFile(file));
  const shared = carriesFiles ? carrying : withoutBytes(carrying);
  const url = await encodeLink(shared, { base });
  return {
    url,
    warnings: linkWarnings(url),
    needs: filesByName(shared),
    hasSmallFiles: filesOf(carrying).some(({ bytes }) => bytes),
    nodeCount: scene.fingerprint?.nodes.length ?? 0,
  };
}

export function makePage(store: Store, scene: Scene, template: string): Promise<string> {
  return encodePage(template, scene, (file) => store.readFile(file));
}
