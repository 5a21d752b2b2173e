// Keeps the user's own work in the browser, across reloads.
import { migrateScene, SCENE_VERSION, type Scene } from "relayscope";

export interface SavedWork {
  scene: Scene;
  /** What the scene last took the place of. */
  previous: Scene | undefined;
}

export interface WorkStorage {
  load(): Promise<(SavedWork & { files: Map<string, Blob> }) | undefined>;
  save(work: SavedWork, files: Map<string, Blob>): void;
}

/** A larger file is asked for again after a reload. */
const largestSavedFile = 32 * 2 ** 20;
const table = "work";

function resultOf<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function openDatabase(): Promise<IDBDatabase> {
  const request = indexedDB.open("relayscope", 1);
  request.onupgradeneeded = () => request.result.createObjectStore(table);
  return resultOf(request);
}

/** The first version did not write its number. */
function migrateWork({ scene, previous, version = 1 }: SavedWork & { version?: number }): SavedWork {
  return { scene: migrateScene(scene, version), previous: previous && migrateScene(previous, version) };
}

/** Where the browser refuses storage, the page works without. */
export function browserStorage(): WorkStorage {
  const opened = openDatabase().catch(() => undefined);
  let savedHashes: string | undefined;
  const write = async (key: string, value: unknown) => {
    const transaction = (await opened)?.transaction(table, "readwrite");
    transaction?.objectStore(table).put(value, key);
    transaction?.commit();
  };
  const read = async (key: string) => {
    const database = await opened;
    return database && resultOf(database.transaction(table).objectStore(table).get(key));
  };
  return {
    async load() {
      const [work, files] = await Promise.all([read("work"), read("files")]).catch(() => []);
      return work && { ...migrateWork(work), files: files ?? new Map() };
    },
    save(work, files) {
      write("work", { ...work, version: SCENE_VERSION }).catch(() => {});
      const small = new Map([...files].filter(([, blob]) => blob.size <= largestSavedFile));
      const hashes = [...small.keys()].join();
      if (hashes !== savedHashes) write("files", small).catch(() => {});
      savedHashes = hashes;
    },
  };
}
