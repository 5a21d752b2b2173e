// The cache outside the checkout, shared by every clone and safe against concurrent and interrupted builds.
import { createHash } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { step } from "./process.js";

export const cacheFolder = resolve(
  process.env.RELAYSCOPE_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "relayscope"),
);

export function sha256(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}

export function remove(path: string): void {
  rmSync(path, { recursive: true, force: true });
}

export function isCached(name: string): boolean {
  return existsSync(join(cacheFolder, name)) && !existsSync(join(cacheFolder, `${name}.unfinished`));
}

/**
 * The cache's folder `name`, which `create` makes if it is missing. It is made in place, since a conda environment
 * cannot be moved; a marker beside it tells a finished folder from one whose maker was interrupted.
 */
export async function cached(name: string, create: (folder: string) => void | Promise<void>): Promise<string> {
  const folder = join(cacheFolder, name);
  if (isCached(name)) return folder;
  mkdirSync(cacheFolder, { recursive: true });
  await acquireLock(`${folder}.lock`);
  try {
    if (isCached(name)) return folder;
    await createWhole(folder, create);
    return folder;
  } finally {
    remove(`${folder}.lock`);
  }
}

async function createWhole(folder: string, create: (folder: string) => void | Promise<void>): Promise<void> {
  const marker = `${folder}.unfinished`;
  writeFileSync(marker, "");
  remove(folder);
  try {
    await create(folder);
  } catch (error) {
    // Leaving nothing behind lets the user supply the folder by hand.
    remove(folder);
    remove(marker);
    throw error;
  }
  remove(marker);
}

async function acquireLock(lock: string): Promise<void> {
  for (let attempt = 0; !tryLock(lock); attempt++) {
    if (isAbandoned(lock)) {
      remove(lock);
      continue;
    }
    if (attempt === 0) step(`Waiting for another build, which holds ${lock}`);
    await sleep(500);
  }
}

/** Linking makes the lock appear with its owner's process id already in it. */
function tryLock(lock: string): boolean {
  const claim = `${lock}.${process.pid}`;
  writeFileSync(claim, String(process.pid));
  try {
    linkSync(claim, lock);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  } finally {
    remove(claim);
  }
}

function isAbandoned(lock: string): boolean {
  try {
    const owner = Number(readFileSync(lock, "utf8"));
    process.kill(owner, 0);
    return owner === process.pid; // In a container, an interrupted build may have had this one's id.
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
