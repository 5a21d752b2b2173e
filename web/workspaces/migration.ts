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

/** The old work is cleared only if `keep` says that all of it is in storage. */
export async function migrateWork(keep: (workspaces: Workspace[], files: Map<string, Blob>) => Promise<boolean>) {
  // It is made as version 1 made it, for an older copy of the page at the same origin.
  const database = await openDB(databaseName, 1, { upgrade: (created) => created.createObjectStore(table) });
  try {
    const [work, files] = await Promise.all([database.get(table, "work"), database.get(table, "files")]);
    if (work && (await keep(workspacesOf(work), files ?? new Map()))) await database.clear(table);
  } finally {
    database.close();
  }
}
