// The user's own work: what is saved, and the scene that they can go back to.
import { signal } from "@preact/signals";
import { filesOf, type Scene } from "relayscope";
import type { FileCache } from "./file-cache.js";
import { isBlank } from "./scenes.js";
import type { SavedWork, WorkStorage } from "./storage.js";

export class OwnWork {
  /** The scene that the present one took the place of. */
  readonly previous = signal<Scene | undefined>(undefined);

  constructor(
    private readonly storage: WorkStorage,
    private readonly files: FileCache,
  ) {}

  /** Its files go into the cache. */
  async load(): Promise<SavedWork | undefined> {
    const saved = await this.storage.load();
    if (saved) this.files.restore(saved.files);
    return saved;
  }

  save(scene: Scene): void {
    const previous = this.previous.value;
    const files = this.files.select([...filesOf(scene), ...(previous ? filesOf(previous) : [])]);
    this.storage.save({ scene, previous }, files);
  }

  /** An example is not worth going back to, and must not push out what is. */
  setAside(scene: Scene): void {
    if (!isBlank(scene) && scene.view.example === undefined) this.previous.value = scene;
  }

  /** For when a shared scene is on show, and the user's own is only in storage. */
  async setSavedAside(): Promise<void> {
    const saved = await this.load();
    if (!saved) return;
    this.previous.value = saved.previous;
    this.setAside(saved.scene);
  }
}
