// One model and all that the user has done with it.
import { signal } from "@preact/signals";
import { filesOf, type Scene } from "relayscope";
import { isBlank } from "../logic/scenes.js";
import { History, stateOf } from "./history.js";
import { newId } from "./ids.js";

/**
 * A change makes any workspace `kept`. Until then, an example is a `draft`, which is saved but not listed; and a link, or
 * a copy of what another tab has open, is a `visit`, which is listed in its tab but not saved.
 */
export type Standing = "kept" | "draft" | "visit";

/** A line of the list. */
export interface Summary {
  id: string;
  name: string;
  standing: Standing;
  /** The workspace that it took the place of. */
  origin: string | undefined;
  /** When it was last used. */
  time: number;
  /** Of its scene's files. */
  bytes: number;
}

type Beginning = Pick<Summary, "name" | "standing"> & { id?: string; origin?: string; shared?: boolean };

export class Workspace {
  readonly id: string;
  readonly origin: string | undefined;
  readonly name;
  readonly standing;
  /** Whether it is shown as someone else's run. This lasts only as long as the page. */
  shared: boolean;
  time = Date.now();

  constructor(
    { id = newId(), name, standing, origin, shared = false }: Beginning,
    public scene: Scene,
    readonly history = History.from(stateOf(scene)),
  ) {
    this.id = id;
    this.origin = origin;
    this.name = signal(name);
    this.standing = signal(standing);
    this.shared = shared;
  }

  get summary(): Summary {
    const { id, origin, time } = this;
    const bytes = filesOf(this.scene).reduce((sum, { size }) => sum + size, 0);
    return { id, name: this.name.value, standing: this.standing.value, origin, time, bytes };
  }

  /** Whether it changed more than the view. */
  update(scene: Scene, gesture?: string, labelOf?: (name: string) => string): boolean {
    this.scene = scene;
    return this.history.record(stateOf(scene), gesture, labelOf);
  }

  keepAs(name: string): void {
    this.name.value = name;
    this.standing.value = "kept";
  }

  /** Whoever clears the text to make room for another has not meant to change this one. Says whether it was cleared. */
  restoreText(): boolean {
    const { history } = this;
    const isCleared =
      isBlank(this.scene) && history.present.patch?.kind === "fields" && history.present.patch.fields.has("model");
    if (isCleared && history.previous) this.goTo(history.previous.id);
    return isCleared;
  }

  goTo(step: string): void {
    const { view, selection } = this.scene;
    this.history.goTo(step);
    this.scene = { ...this.history.state, view, selection };
  }
}
