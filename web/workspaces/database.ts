// Workspaces in IndexedDB. docs/workspaces.md has the format.
import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import { SCENE_VERSION, type Scene } from "relayscope";
import { History, type Place, type Step, stateOf } from "./history.js";
import { type Summary, Workspace } from "./workspace.js";

interface Schema extends DBSchema {
  summaries: { key: string; value: Summary };
  scenes: { key: string; value: { version: number; scene: Scene; place: Place } };
  steps: { key: [workspace: string, step: string]; value: Step; indexes: { files: string } };
  /** By their hash. Not as blobs, which WebKit does not store in a private window. */
  files: { key: string; value: ArrayBuffer };
}

export type Database = IDBPDatabase<Schema>;

const tables = ["summaries", "scenes", "steps"] as const;

/** An array sorts after every string. */
const stepsOf = (id: string) => IDBKeyRange.bound([id], [id, []]);

export async function openDatabase(): Promise<Database> {
  const database: Database = await openDB<Schema>("relayscope-workspaces", 1, {
    upgrade(created) {
      for (const table of ["summaries", "scenes", "files"] as const) created.createObjectStore(table);
      created.createObjectStore("steps").createIndex("files", "files", { multiEntry: true });
    },
    // A later release waits for this before it can change the format.
    blocking: () => database.close(),
  });
  return database;
}

/** It waits for nothing before it commits, so that the write outlives a page that is closed the next moment. */
export async function writeWorkspace(database: Database, workspace: Workspace): Promise<void> {
  const { id, summary, scene, history } = workspace;
  const steps = [...history.unsaved];
  const isWhole = steps.length === history.steps.size;
  const transaction = database.transaction(tables, "readwrite");
  const found = transaction.objectStore("summaries").getKey(id);
  const writes = [
    ...steps.map((step) => transaction.objectStore("steps").put(step, [id, step.id])),
    transaction.objectStore("scenes").put({ version: SCENE_VERSION, scene, place: history.place.value }, id),
    transaction.objectStore("summaries").put(summary, id),
  ];
  transaction.commit();
  // The transaction's error gives the cause, where the requests say only that they were aborted.
  await Promise.all([...[found, ...writes].map((write) => write.catch(() => {})), transaction.done]);
  for (const step of steps) history.unsaved.delete(step);
  if (isWhole || (await found)) return;
  // Without locks, another tab may have deleted it, and its earlier steps with it.
  for (const step of history.steps.values()) history.unsaved.add(step);
  await writeWorkspace(database, workspace);
}

export async function readWorkspace(database: Database, id: string): Promise<Workspace | undefined> {
  const transaction = database.transaction(tables);
  const [summary, stored, steps] = await Promise.all([
    transaction.objectStore("summaries").get(id),
    transaction.objectStore("scenes").get(id),
    transaction.objectStore("steps").getAll(stepsOf(id)),
  ]);
  if (!summary || !stored) return undefined;
  if (stored.version > SCENE_VERSION) throw new Error(`${summary.name} was saved by a later release of Relayscope.`);
  return new Workspace(summary, stored.scene, new History(stateOf(stored.scene), steps, stored.place));
}

export async function renameWorkspace(database: Database, id: string, name: string): Promise<void> {
  const { store, done } = database.transaction("summaries", "readwrite");
  const rename = (summary: Summary | undefined) => summary && store.put({ ...summary, name }, id);
  await Promise.all([store.get(id).then(rename), done]);
}

export async function deleteWorkspace(database: Database, id: string): Promise<void> {
  const transaction = database.transaction(tables, "readwrite");
  const deletions = tables.map((table) => transaction.objectStore(table).delete(table === "steps" ? stepsOf(id) : id));
  await Promise.all([...deletions, transaction.done]);
}
