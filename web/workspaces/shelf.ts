// All the workspaces that this tab can open: those in storage, and those that only it has.
import { computed, signal } from "@preact/signals";
import type { SceneFile } from "relayscope";
import type { FileCache } from "../logic/file-cache.js";
import { entry } from "../logic/maps.js";
import { type Database, deleteWorkspace, readWorkspace, renameWorkspace } from "./database.js";
import { migrateWork } from "./migration.js";
import { Saver } from "./saver.js";
import { readStoredFile, storeFile, sweepFiles } from "./stored-files.js";
import { exclusively, heldElsewhere, hold, Tab } from "./tabs.js";
import { freeName } from "./words.js";
import { type Summary, Workspace } from "./workspace.js";

/** An example that was only looked at is kept this long, for a tab that the browser has put to sleep. */
const draftLife = 30 * 24 * 3600 * 1000;

/** After a reload, the page that went may not yet have let its workspace go. */
const reloadPatience = 2000;

export class Shelf {
  readonly saver: Saver;
  readonly tab = new Tab();
  /** The workspaces that other tabs had open at the last `refresh`. */
  readonly elsewhere = signal<ReadonlySet<string>>(new Set());
  /** Resolves once the list has been read. */
  readonly ready: Promise<void>;

  private readonly summaries = signal<ReadonlyMap<string, Summary>>(new Map());
  /** Tells the other tabs that the list has changed. */
  private readonly news = new BroadcastChannel("relayscope workspaces");
  private readonly visits = new Map<string, Workspace>();
  /** By hash, so that quick undoing does not read a large file many times at once. */
  private readonly recalls = new Map<string, Promise<void>>();
  private refreshed = Promise.resolve();

  /** The most recently used comes first. */
  readonly all = computed(() => [...this.summaries.value.values()].sort((a, b) => b.time - a.time));

  /** Where `database` is refused, workspaces last as long as the page. */
  constructor(
    private readonly database: Promise<Database>,
    private readonly files: FileCache,
  ) {
    this.saver = new Saver(database, files);
    this.news.onmessage = () => this.refresh();
    this.ready = this.migrate().then(() => this.refresh());
    void this.ready.then(() => this.withStorage((opened) => this.tidy(opened)));
  }

  summaryOf(id: string | undefined): Summary | undefined {
    return id === undefined ? undefined : this.summaries.value.get(id);
  }

  /** The name, with a number if a workspace other than `owner` has it. */
  freeName(name: string, owner?: string): string {
    return freeName(
      name,
      this.all.peek().filter(({ id, standing }) => id !== owner && standing !== "draft"),
    );
  }

  /** Takes in what other tabs have done. One waits for another, whose result it would take for this tab's changes. */
  refresh(): Promise<void> {
    this.refreshed = this.refreshed.then(() => this.readList());
    return this.refreshed;
  }

  /** Whether all of it is now in storage. */
  async put(workspace: Workspace): Promise<boolean> {
    const { id, summary } = workspace;
    const before = this.summaries.peek().get(id);
    this.summaries.value = new Map(this.summaries.peek()).set(id, summary);
    if (summary.standing === "visit") this.visits.set(id, workspace);
    else this.visits.delete(id);
    if (summary.standing === "visit") return false;
    const saving = this.saver.save(workspace);
    // The write is under way by the time that another tab reads, and so comes first.
    if (before?.name !== summary.name || before.standing !== summary.standing) this.announce();
    return saving;
  }

  /** The workspace, which this tab then holds, or a copy if another tab has it. */
  async take(id: string, isWanted: () => boolean): Promise<Workspace | undefined> {
    const visit = this.visits.get(id);
    if (visit) return visit;
    const isFirst = this.tab.held === undefined && id === this.tab.remembered;
    const release = await hold(id, isFirst ? reloadPatience : 0);
    let workspace: Workspace | undefined;
    try {
      workspace = this.inMemory.find((one) => one.id === id) ?? (await readWorkspace(await this.database, id));
    } finally {
      if (workspace && release && isWanted()) this.tab.take(id);
      release?.();
    }
    if (!workspace || release || !isWanted()) return workspace;
    this.tab.remember(id);
    const isDraft = workspace.standing.value === "draft";
    const name = isDraft ? workspace.name.value : this.freeName(`${workspace.name.value} (copy)`);
    const beginning = { name, standing: isDraft ? "draft" : "visit" } as const;
    return new Workspace(beginning, workspace.scene, workspace.history.copy());
  }

  /** For one that is not on show. */
  async rename(id: string, name: string): Promise<void> {
    await this.whileHolding(id, async () => {
      const workspace = this.inMemory.find((one) => one.id === id);
      workspace?.keepAs(name);
      await (workspace ? this.put(workspace) : renameWorkspace(await this.database, id, name));
    });
  }

  /** For one that is not on show. */
  async remove(id: string): Promise<void> {
    await this.whileHolding(id, async () => {
      const workspace = this.inMemory.find((one) => one.id === id);
      if (workspace) this.saver.forget(workspace);
      this.visits.delete(id);
      const database = await this.database.catch(() => undefined);
      if (!database) return;
      await deleteWorkspace(database, id);
      await sweepFiles(database);
    });
    this.saver.retry();
  }

  /** Puts the file in the cache, if it is stored. */
  recall(file: SceneFile): Promise<void> {
    const read = async (database: Database) => {
      const contents = await readStoredFile(database, file.sha256, file.size);
      // The cache takes a copy, which outlasts the deletion of the stored one.
      const { sha256 } = contents ? await this.files.add(file.name, contents) : file;
      if (sha256 !== file.sha256) await sweepFiles(database, file.sha256);
    };
    return entry(this.recalls, file.sha256, () =>
      this.withStorage(read).finally(() => this.recalls.delete(file.sha256)),
    );
  }

  private async readList(): Promise<void> {
    const before = this.summaries.peek();
    const read = (database: Database) => Promise.all([database.getAll("summaries"), heldElsewhere()]);
    const [stored = [], held = new Set<string>()] = (await this.withStorage(read)) ?? [];
    const newer = [...this.summaries.peek().values()].filter((summary) => before.get(summary.id) !== summary);
    const all = [...stored, ...newer, ...this.inMemory.map(({ summary }) => summary)];
    this.summaries.value = new Map(all.map((summary) => [summary.id, summary]));
    this.elsewhere.value = held;
  }

  private announce(): void {
    void this.withStorage(async () => this.news.postMessage(null));
  }

  private get inMemory(): Workspace[] {
    return [...this.visits.values(), ...this.saver.unsaved.peek().keys()];
  }

  private async whileHolding(id: string, action: () => Promise<void>): Promise<void> {
    const release = await hold(id);
    try {
      if (!release) throw new Error(`${this.summaryOf(id)?.name} is open in another tab.`);
      await action();
    } finally {
      release?.();
      this.announce();
      await this.refresh();
    }
  }

  /** For what the page can do without. The saver tells the user when storage is refused. */
  private withStorage<T>(action: (database: Database) => Promise<T>): Promise<T | undefined> {
    return this.database.then(action).catch(() => undefined);
  }

  private async migrate(): Promise<void> {
    const migrate = (database: Database) =>
      migrateWork({
        keep: (workspace) => this.put(workspace),
        offer: (files) => this.files.restore(files),
        store: (hash, contents) => storeFile(database, hash, contents),
      });
    await this.withStorage((database) => exclusively("migration", () => migrate(database)));
  }

  private async tidy(database: Database): Promise<void> {
    const isStale = ({ id, standing, time }: Summary) =>
      standing === "draft" &&
      Date.now() - time > draftLife &&
      id !== this.tab.remembered &&
      !this.elsewhere.value.has(id);
    for (const { id } of this.all.value.filter(isStale)) await deleteWorkspace(database, id);
    await sweepFiles(database);
  }
}
