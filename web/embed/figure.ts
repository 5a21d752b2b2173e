// A figure's state: a store, kept in step with what its author has written. Nothing here draws.
import { batch, computed, type ReadonlySignal, signal } from "@preact/signals";
import type { Scene } from "relayscope";
import { movedTo } from "../logic/places.js";
import type { Run } from "../logic/runs.js";
import { newScene } from "../logic/scenes.js";
import type { Store } from "../logic/store.js";
import type { RunReader } from "../panels.js";
import type { Problem } from "../protocol.js";
import { readObject, readRename, readSeed, readSettings, readStage, wantsDigit, wordsOf } from "./attributes.js";
import { fetchFile, fetchModel, fetchReference, withDigit, withInputs } from "./loading.js";
import type { Runtime } from "./runtime.js";
import { FigureStore } from "./store.js";

/** What a change by the author replaces. The reader's changes to the other parts stay, unless the model is new. */
export type Part = "model" | "data" | "rename" | "tvm" | "seed" | "until" | "stage" | "reference" | "settings";

export interface Author {
  attribute(name: string): string | null;
  /** Nothing if the model is at `src`. */
  text(): string | undefined;
  inputs(): object | string | null;
  selection(): string | undefined;
}

/** Problems cross from the worker as plain objects. */
export const errorOf = (problem: Problem): Error => Object.assign(new Error(problem.message), problem);

function nextChange(watched: ReadonlySignal<unknown>): Promise<void> {
  const before = watched.value;
  return new Promise((resolve) => {
    const stop = watched.subscribe((value) => {
      if (value === before) return;
      stop();
      resolve();
    });
  });
}

export class Figure {
  readonly store: Store;
  /** Whether it has come into view, or been asked to run, since it was attached. */
  readonly started = signal(false);
  /** As the author gave it. */
  readonly original = signal<Scene | undefined>(undefined);
  /** To show while there is no scene. */
  readonly givenText = signal<string | undefined>(undefined);
  readonly busy = computed(() => this.isLoading.value || this.store.runs.busy.value);
  private outdated: ReadonlySet<Part> = new Set(["model"]);
  private readonly isLoading = signal(false);
  private loads = 0;

  constructor(
    readonly runtime: Runtime,
    private readonly author: Author,
  ) {
    this.store = new FigureStore(runtime.newEngine());
  }

  /** Whether the store holds the model that the author last gave. */
  get hasModel(): boolean {
    return !this.outdated.has("model");
  }

  select(name: string | undefined): void {
    this.store.scene.value = { ...this.store.scene.value, selection: name };
  }

  start(): void {
    if (this.started.value) return;
    batch(() => {
      this.started.value = true;
      this.retry();
    });
  }

  retry(): void {
    if (this.outdated.size > 0) this.invalidate();
    else this.store.run();
  }

  /** Frees the model and its tensors, and keeps the scene for another start. */
  stop(): void {
    this.loads++;
    batch(() => {
      this.started.value = this.isLoading.value = false;
      this.store.inputRequest.value = undefined;
      this.store.runs.clear();
    });
    this.store.engine.close();
  }

  invalidate(...parts: Part[]): void {
    this.outdated = new Set([...this.outdated, ...parts]);
    if (!this.started.value) return;
    this.isLoading.value = true;
    const load = ++this.loads;
    // Attributes that are set together are read together.
    queueMicrotask(() => load === this.loads && void this.load(load));
  }

  /** The run of the figure as it now is. */
  async settled(): Promise<Run> {
    this.start();
    while (this.busy.value) await nextChange(this.busy);
    const { problem, latest } = this.store.runs;
    if (problem.value) throw errorOf(problem.value);
    if (!latest.value) throw new Error(this.started.value ? "The figure has no model." : "The figure was removed.");
    return latest.value;
  }

  /** Waits for the scene, whether or not it runs. */
  async loaded(): Promise<void> {
    await this.settled().catch((error) => {
      if (this.outdated.size > 0) throw error;
    });
  }

  /** Tries again if another run takes this one's place meanwhile. */
  async read<T>(ask: (reader: RunReader) => Promise<T>): Promise<T> {
    for (;;) {
      const run = await this.settled();
      try {
        return await ask(run.reader);
      } catch (problem) {
        if (!this.busy.value && this.store.runs.latest.value === run) throw errorOf(problem as Problem);
      }
    }
  }

  private async load(load: number): Promise<void> {
    const { store } = this;
    const parts = this.outdated;
    try {
      if (parts.has("model")) this.givenText.value = this.author.text();
      await this.runtime.prepare();
      const changes = await this.gather(parts);
      if (load !== this.loads) return;
      const original = newScene({ ...(parts.has("model") ? {} : this.original.value), ...changes });
      batch(() => {
        this.outdated = new Set();
        this.original.value = original;
        // `open` says at once that the store is busy, so there is no gap for `settled` to fall into.
        if (parts.has("model")) void store.open({ ...original, selection: this.author.selection() });
        else store.change({ ...this.editsAfter(changes), ...changes, view: { ...store.view.value, ...changes.view } });
        this.isLoading.value = false;
      });
    } catch (error) {
      if (load !== this.loads) return;
      batch(() => {
        if (parts.has("model")) this.original.value = undefined;
        store.runs.clear({ problem: { message: (error as Problem).message } });
        this.isLoading.value = false;
      });
    }
  }

  /** The reader's edits wait at the stage that the author leaves. The stops are the author's to change. */
  private editsAfter(changes: Partial<Scene>): Partial<Scene> {
    if (!("stage" in changes)) return {};
    const { edits, waiting } = movedTo({ ...this.store.scene.value, until: [] }, { stage: changes.stage });
    return { edits, waiting };
  }

  private async gather(parts: ReadonlySet<Part>): Promise<Partial<Scene>> {
    const { author, store } = this;
    const { attribute } = author;
    const has = (part: Part) => parts.has(part) || parts.has("model");
    const tvm = attribute("tvm")?.trim() || undefined;
    const changes: Partial<Scene> = {
      ...(has("tvm") && { tvm }),
      ...(has("seed") && { seed: readSeed(attribute("seed")) }),
      ...(has("until") && { until: wordsOf(attribute("until")) }),
      ...(has("stage") && { stage: readStage(attribute("stage")) }),
      ...(has("rename") && { rename: readRename(attribute("rename")) }),
      ...(has("settings") && { view: readSettings(attribute("settings")) }),
    };
    if (has("reference") || has("tvm")) {
      const reference = await fetchReference(store.files, store.engine, wordsOf(attribute("reference")));
      changes.reference = reference?.model === undefined ? reference : { ...reference, tvm };
    }
    if (!has("data")) return changes;
    const given = author.inputs();
    const inputs = typeof given === "string" || given === null ? readObject("inputs", given) : given;
    const [model, files] = await Promise.all([
      has("model")
        ? (this.givenText.value ?? fetchModel(store.files, attribute("src") ?? ""))
        : store.scene.value.model,
      Promise.all(wordsOf(attribute("params")).map((url) => fetchFile(store.files, url))),
    ]);
    const scene = await this.runtime.aside(async (engine) => {
      const fed = await withInputs(
        newScene({ view: changes.view ?? {}, model, tvm: has("tvm") ? tvm : store.scene.value.tvm, files }),
        { ...inputs },
        store.files,
        engine,
      );
      return wantsDigit(attribute("views")) ? withDigit(fed, store.files, engine) : fed;
    });
    return { ...changes, ...(has("model") && { model }), files: scene.files, inputs: scene.inputs, view: scene.view };
  }
}
