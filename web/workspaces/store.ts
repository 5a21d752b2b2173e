// The inspector's store, whose scene is always that of a workspace.
import { batch, computed, signal } from "@preact/signals";
import { filesOf, type Scene, type SceneFile } from "relayscope";
import type { Engine } from "../logic/engine.js";
import type { FileCache, FileContents } from "../logic/file-cache.js";
import { isBlank, newScene, withNewText, withoutBytes } from "../logic/scenes.js";
import { type Opening, Store } from "../logic/store.js";
import type { Database } from "./database.js";
import { History, stateOf } from "./history.js";
import { Shelf } from "./shelf.js";
import { nameFor } from "./words.js";
import { Workspace } from "./workspace.js";

interface Surroundings {
  engine: Engine;
  database: Promise<Database>;
  pageUrl: string;
  /** What to show to someone who has no saved work. */
  firstScene(files: FileCache): Promise<Scene>;
}

/** An undo or a redo that can be made. */
export interface Move {
  what: string;
  /** Whether it leads to another workspace. */
  leaves: boolean;
  make(): Promise<void>;
}

export class WorkStore extends Store {
  readonly shelf: Shelf;
  /** Until a scene has been opened, a blank one stands in for work that is still being read. */
  readonly workspace = signal(new Workspace({ name: "Blank page", standing: "visit" }, this.scene.value));
  /** The workspaces that undoing has left, the latest last, each with the step that it came back to. */
  private readonly undone = signal<{ id: string; step: string }[]>([]);
  /** Counts the requests to show a workspace, of which only the last is met. */
  private turns = 0;

  /** Undoing goes on into the workspace that this one took the place of. */
  readonly undo = computed((): Move | undefined => {
    const { id, history, origin } = this.workspace.value;
    const { previous, present } = history;
    if (previous) return { what: present.what, leaves: false, make: () => this.goTo(previous.id) };
    const replaced = this.shared.value ? undefined : this.shelf.summaryOf(origin);
    const make = () =>
      this.cross(origin as string, (arrived) => [...this.undone.value, { id, step: arrived.history.present.id }]);
    return replaced && { what: `Back to ${replaced.name}`, leaves: true, make };
  });

  readonly redo = computed((): Move | undefined => {
    const { next, present } = this.workspace.value.history;
    const last = this.undone.value.at(-1);
    const left = last?.step === present.id && this.shelf.summaryOf(last.id);
    const make = (id: string) => () => this.cross(id, () => this.undone.value.slice(0, -1));
    if (left) return { what: `On to ${left.name}`, leaves: true, make: make(left.id) };
    return next && { what: next.what, leaves: false, make: () => this.goTo(next.id) };
  });

  constructor(private readonly surroundings: Surroundings) {
    super(surroundings.engine, surroundings.pageUrl);
    this.shelf = new Shelf(surroundings.database, this.files);
  }

  /** In a new workspace. */
  override open(scene: Scene, { shared = false, name = nameFor(scene, shared) }: Opening = {}): Promise<void> {
    const isDraft = isBlank(scene) || scene.view.example !== undefined;
    const standing = shared ? "visit" : isDraft ? "draft" : "kept";
    const origin = shared ? this.shelf.tab.remembered : this.workspace.value.id;
    const beginning = { name: this.shelf.freeName(name), standing, origin, shared } as const;
    return this.enter(new Workspace(beginning, withoutBytes(scene)), filesOf(scene));
  }

  replaceModel(model: Scene["model"], files: SceneFile[] = [], name?: string, gesture?: string): void {
    const old = this.workspace.value;
    const scene =
      files.length > 0
        ? newScene({ model, files, seed: old.scene.seed })
        : { ...withNewText(old.scene, typeof model === "string" ? model : "", this.runs.lastBindings), model };
    if (old.restoreText()) void this.shelf.put(old);
    const beginning = { name: this.shelf.freeName(name ?? nameFor(scene, false)), origin: old.id };
    void this.enter(new Workspace({ ...beginning, standing: "kept" }, scene, History.from(stateOf(scene), gesture)));
  }

  /** Opens this tab's workspace, or else the latest, or else the first scene. This is also the way back from a link. */
  async openOwnWork(): Promise<void> {
    const turn = ++this.turns;
    const { shelf } = this;
    this.runs.clear({ busy: true });
    await shelf.ready;
    const { id: shown, origin } = this.workspace.value;
    const saved = shelf.all.value.filter(({ id, standing }) => id !== shown && standing !== "visit");
    const own = [shelf.tab.remembered, origin].find((wanted) => saved.some(({ id }) => id === wanted)) ?? saved[0]?.id;
    try {
      const workspace = own && (await shelf.take(own, () => turn === this.turns));
      if (workspace) return turn === this.turns ? this.enter(workspace) : undefined;
      const first = await this.surroundings.firstScene(this.files);
      if (turn === this.turns) return this.open(first);
    } catch (error) {
      if (turn !== this.turns) return;
      await this.open(newScene());
      this.complaint.value = (error as Error).message;
    }
  }

  async reopen(id: string): Promise<void> {
    if (id !== this.workspace.value.id) await this.cross(id, () => []);
  }

  /** Goes back to what this workspace took the place of. */
  async close(): Promise<void> {
    const replaced = this.shelf.summaryOf(this.workspace.value.origin);
    await (this.shared.value ? this.openOwnWork() : replaced ? this.reopen(replaced.id) : this.open(newScene()));
  }

  /** Makes a shared run the user's own. */
  keep(): void {
    const workspace = this.workspace.value;
    batch(() => {
      this.shared.value = workspace.shared = false;
      this.adopt();
      this.save();
    });
  }

  async rename(id: string, name: string): Promise<void> {
    if (id !== this.workspace.value.id) return this.shelf.rename(id, name);
    this.workspace.value.keepAs(name);
    this.save();
  }

  async remove(id: string): Promise<void> {
    if (id === this.workspace.value.id) await this.open(newScene());
    await this.shelf.remove(id);
  }

  async goTo(step: string): Promise<void> {
    const [workspace, before] = [this.workspace.value, this.scene.value];
    this.complaint.value = undefined;
    await batch(() => {
      workspace.goTo(step);
      this.scene.value = workspace.scene;
      this.save();
      return this.runAfter(before);
    });
  }

  override async provideFile(file: SceneFile, contents: FileContents): Promise<void> {
    await super.provideFile(file, contents);
    this.save();
  }

  protected override async gather(file: SceneFile): Promise<void> {
    if (!file.bytes && !this.files.get(file)) await this.shelf.recall(file);
    await super.gather(file);
  }

  protected override update(scene: Scene, gesture?: string): void {
    batch(() => {
      super.update(scene);
      const isNew = this.workspace.value.update(scene, gesture, this.labelOf);
      if (isNew) {
        this.undone.value = [];
        this.adopt();
      }
      if (isNew || this.openings.value > 0) this.save();
    });
  }

  private adopt(): void {
    const workspace = this.workspace.value;
    if (workspace.standing.value !== "kept") workspace.keepAs(this.shelf.freeName(workspace.name.value, workspace.id));
  }

  private async cross(id: string, undone: (arrived: Workspace) => { id: string; step: string }[]): Promise<void> {
    const turn = ++this.turns;
    const name = this.shelf.summaryOf(id)?.name;
    const workspace = await this.shelf.take(id, () => turn === this.turns);
    if (turn !== this.turns) return;
    if (!workspace) {
      await this.shelf.refresh();
      throw new Error(`${name} has been deleted in another tab.`);
    }
    const stack = undone(workspace);
    await batch(() => {
      const shown = this.enter(workspace);
      this.undone.value = stack;
      return shown;
    });
  }

  private async enter(workspace: Workspace, files = filesOf(workspace.scene)): Promise<void> {
    this.turns++;
    await batch(() => {
      this.workspace.value = workspace;
      this.undone.value = [];
      this.save();
      return this.show(workspace.scene, workspace.shared, files);
    });
    // Its files are here now.
    if (workspace === this.workspace.value) this.save();
  }

  private save(): void {
    const workspace = this.workspace.value;
    workspace.time = Date.now();
    if (workspace.standing.value !== "visit") this.shelf.tab.take(workspace.id);
    void this.shelf.put(workspace);
  }
}
