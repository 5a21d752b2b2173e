// Version 1 of saved work, which was one scene and the one before it, becomes workspaces.
import { openDB } from "idb";
import { migrateScene, type Scene } from "relayscope";
import { isBlank } from "../logic/scenes.js";
import { nameFor } from "./words.js";
import { Workspace } from "./workspace.js";

interface Work {
  scene: Scene;
  previous?: Scene;
  /** Of the scenes. */
  version?: number;
}

const [databaseName, table] = ["relayscope", "work"];

function workspacesOf({ scene, previous, version = 1 }: Work): Workspace[] {
  const made: Workspace[] = [];
  for (const [stored, name] of [[previous, "Your previous model"] as const, [scene, "Your saved work"] as const]) {
    if (!stored || (isBlank(stored) && stored.files.length === 0)) continue;
    const isNamed = typeof stored.model === "object" || stored.view.example !== undefined;
    const beginning = { name: isNamed ? nameFor(stored, false) : name, origin: made.at(-1)?.id };
    made.push(new Workspace({ ...beginning, standing: "kept" }, migrateScene(stored, version)));
  }
  // The one that was on show opens first.
  if (made.length > 1) made[0].time--;
  return made;
}

interface Keeper {
  /** Whether it is now in storage. */
  keep(workspace: Workspace): Promise<boolean>;
  /** Puts the files at hand, whether or not they can be stored. */
  offer(files: Map<string, Blob>): void;
  store(hash: string, contents: Blob): Promise<void>;
}

/** Each part is cleared once it is stored anew, so files that find no room are tried again without doubling the work. */
export async function migrateWork({ keep, offer, store }: Keeper): Promise<void> {
  // It is made as version 1 made it, for an older copy of the page at the same origin.
  const database = await openDB(databaseName, 1, { upgrade: (created) => created.createObjectStore(table) });
  try {
    const work: Work | undefined = await database.get(table, "work");
    const files: Map<string, Blob> | undefined = await database.get(table, "files");
    const kept = await Promise.all((work ? workspacesOf(work) : []).map(keep));
    if (files) offer(files);
    if (!kept.every(Boolean)) return;
    if (work) await database.delete(table, "work");
    for (const [hash, contents] of files ?? []) await store(hash, contents);
    if (files) await database.delete(table, "files");
  } finally {
    database.close();
  }
}
