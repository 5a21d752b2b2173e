// Writes workspaces and their files as they change, and knows what is not in storage.
import { computed, signal } from "@preact/signals";
import { filesOf } from "relayscope";
import type { FileCache } from "../logic/file-cache.js";
import { entry } from "../logic/maps.js";
import { type Database, writeWorkspace } from "./database.js";
import { storeFile } from "./stored-files.js";
import type { Workspace } from "./workspace.js";

interface Attempt {
  /** Why this one or the last one failed. */
  problem?: string;
}

function reasonFor({ name, message }: Error): string {
  if (name === "QuotaExceededError")
    return "The browser's storage for this site is full. Delete other workspaces to make room.";
  return name === "Error" ? message : `The browser refuses to store anything for this site (${message || name}).`;
}

function writeFile(database: Database, { scene }: Workspace, hash: string, contents: Blob): Promise<void> {
  return storeFile(database, hash, contents).catch((error: Error) => {
    const name = filesOf(scene).find(({ sha256 }) => sha256 === hash)?.name ?? "A file";
    throw new Error(`${reasonFor(error)} ${name} is not stored, and would be asked for after a reload.`);
  });
}

export class Saver {
  /** It keeps them, since they are nowhere else. */
  readonly unsaved = signal<ReadonlyMap<Workspace, Attempt>>(new Map());
  /** The user's own work that could not be saved. */
  readonly failures = computed(() =>
    [...this.unsaved.value].flatMap(([workspace, { problem }]) =>
      problem !== undefined && workspace.standing.value === "kept" ? { workspace, problem } : [],
    ),
  );
  /** Whether the browser has agreed not to clear the storage when it needs room, once it has been asked. */
  readonly isPersistent = signal<boolean | undefined>(undefined);

  private hasAsked = false;
  private filesUnderWay = 0;
  /** A write that failed stays here too, so that a large file is not tried again at each keystroke. */
  private fileWrites = new WeakMap<Workspace, Map<string, Promise<void>>>();

  constructor(
    private readonly database: Promise<Database>,
    private readonly files: FileCache,
  ) {}

  /** Whether closing the page now would lose something. */
  get isAtRisk(): boolean {
    return this.filesUnderWay > 0 || this.failures.value.length > 0;
  }

  /** Whether all of it is now in storage. */
  async save(workspace: Workspace): Promise<boolean> {
    const attempt = { ...this.unsaved.peek().get(workspace) };
    this.note(workspace, attempt);
    const problem = await this.write(workspace).then(() => undefined, reasonFor);
    if (this.unsaved.peek().get(workspace) === attempt) this.note(workspace, problem ? { problem } : undefined);
    return problem === undefined;
  }

  retry(): void {
    this.fileWrites = new WeakMap();
    for (const { workspace } of this.failures.value) void this.save(workspace);
  }

  forget(workspace: Workspace): void {
    this.note(workspace, undefined);
  }

  private note(workspace: Workspace, attempt: Attempt | undefined): void {
    const unsaved = new Map(this.unsaved.peek());
    if (attempt) unsaved.set(workspace, attempt);
    else unsaved.delete(workspace);
    this.unsaved.value = unsaved;
  }

  private async write(workspace: Workspace): Promise<void> {
    const database = await this.database;
    const isKept = workspace.standing.value === "kept";
    if (isKept) void this.askToPersist();
    const writes = this.fileWrites.get(workspace) ?? new Map<string, Promise<void>>();
    this.fileWrites.set(workspace, writes);
    const files = [...workspace.history.files].flatMap((sha256) => {
      const contents = this.files.get({ sha256 });
      // What was too large to copy is not stored either, and is asked for after a reload.
      return contents && !writes.has(sha256) && !this.files.isOnDisk(contents) ? { sha256, contents } : [];
    });
    const atRisk = isKept ? files.length : 0;
    this.filesUnderWay += atRisk;
    try {
      await writeWorkspace(database, workspace);
      for (const { sha256, contents } of files)
        entry(writes, sha256, () => writeFile(database, workspace, sha256, contents));
      await Promise.all(writes.values());
    } finally {
      this.filesUnderWay -= atRisk;
    }
  }

  /** Firefox asks its user, so this waits until there is work to keep. */
  private async askToPersist(): Promise<void> {
    if (this.hasAsked) return;
    this.hasAsked = true;
    this.isPersistent.value = (await navigator.storage?.persist?.().catch(() => false)) ?? false;
  }
}
