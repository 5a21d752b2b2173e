// Which tab has which workspace. A page that is served over plain HTTP has no locks, and finds every workspace free.
import { entry } from "../logic/maps.js";

type Release = () => void;

const lockPrefix = "relayscope workspace ";
const memoryKey = "relayscope workspace";

/** Runs `action` while no other tab runs one for the same `purpose`. */
export async function exclusively<T>(purpose: string, action: () => Promise<T>): Promise<T> {
  return navigator.locks ? navigator.locks.request(`relayscope ${purpose}`, action) : action();
}

/** The locks that this tab has or has asked for. Its actions share them, or one would take another for a second tab. */
const locks = new Map<string, { holders: number; granted: Promise<Release | undefined> }>();

function requestLock(id: string, patience: number): Promise<Release | undefined> {
  const options = patience > 0 ? { signal: AbortSignal.timeout(patience) } : { ifAvailable: true };
  return new Promise((resolve) => {
    if (!navigator.locks) return resolve(() => {});
    navigator.locks
      .request(lockPrefix + id, options, (lock) => (lock ? new Promise<void>((free) => resolve(free)) : undefined))
      // Locks are refused only where storage is too, and then no other tab can have the workspace.
      .catch(({ name }: Error) => name === "SecurityError" && resolve(() => {}))
      .then(() => resolve(undefined));
  });
}

/** Gives the function that lets the workspace go, or nothing if another tab still has it after `patience` milliseconds. */
export async function hold(id: string, patience = 0): Promise<Release | undefined> {
  const lock = entry(locks, id, () => ({ holders: 0, granted: requestLock(id, patience) }));
  lock.holders++;
  const free = await lock.granted;
  const release = () => {
    if (--lock.holders > 0) return;
    locks.delete(id);
    free?.();
  };
  if (!free) release();
  return free && release;
}

/** The workspaces that other tabs have open. */
export async function heldElsewhere(): Promise<Set<string>> {
  const names = (await navigator.locks?.query())?.held?.map(({ name = "" }) => name) ?? [];
  const ids = names.flatMap((name) => (name.startsWith(lockPrefix) ? name.slice(lockPrefix.length) : []));
  return new Set(ids.filter((id) => !locks.has(id)));
}

/** This tab's own workspace, which it keeps through a reload and while it shows a link. */
export class Tab {
  held: string | undefined;
  /** The one to open after a reload. */
  remembered: string | undefined;
  private release: Promise<Release | undefined> | undefined;
  private readonly memory: Storage | undefined;

  constructor() {
    try {
      this.memory = sessionStorage;
      this.remembered = this.memory.getItem(memoryKey) ?? undefined;
    } catch {
      // The browser refuses this site all storage, so there is nothing to come back to.
    }
  }

  remember(id: string): void {
    this.remembered = id;
    this.memory?.setItem(memoryKey, id);
  }

  /** Lets the last one go. */
  take(id: string): void {
    if (id !== this.remembered) this.remember(id);
    if (id === this.held) return;
    void this.release?.then((release) => release?.());
    this.held = id;
    this.release = hold(id);
  }
}
