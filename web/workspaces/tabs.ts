// Which tab has which workspace. A page that is served over plain HTTP has no locks, and finds every workspace free.

const lockPrefix = "relayscope workspace ";
const memoryKey = "relayscope workspace";

/** Runs `action` while no other tab runs one for the same `purpose`. */
export async function exclusively<T>(purpose: string, action: () => Promise<T>): Promise<T> {
  return navigator.locks ? navigator.locks.request(`relayscope ${purpose}`, action) : action();
}

/** Gives the function that lets the workspace go, or nothing if another tab still has it after `patience` milliseconds. */
export function hold(id: string, patience = 0): Promise<(() => void) | undefined> {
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

/** The workspaces that some tab has open. */
export async function heldWorkspaces(): Promise<Set<string>> {
  const names = (await navigator.locks?.query())?.held?.map(({ name = "" }) => name) ?? [];
  return new Set(names.flatMap((name) => (name.startsWith(lockPrefix) ? name.slice(lockPrefix.length) : [])));
}

/** This tab's own workspace, which it keeps through a reload and while it shows a link. */
export class Tab {
  held: string | undefined;
  /** The one to open after a reload. */
  remembered: string | undefined;
  private release: Promise<(() => void) | undefined> | undefined;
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

  /** Lets the last one go. `release` is what `hold` gave, if that has been called. */
  take(id: string, release?: () => void): void {
    if (id === this.held) return;
    void this.release?.then((release) => release?.());
    this.held = id;
    this.release = release ? Promise.resolve(release) : hold(id);
    this.remember(id);
  }
}
