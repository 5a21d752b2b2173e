// The state of the Precision tab, which outlasts the tab's being closed. The study itself is in the worker.
import { batch, computed, effect, signal, untracked } from "@preact/signals";
import type { LayerPrecision, Scene } from "relayscope";
import { layoutsFor } from "../../common/images.js";
import type { JobControls } from "../logic/engine.js";
import { type Arrival, isImage } from "../logic/files.js";
import type { Store } from "../logic/store.js";
import type { Measured, Problem, Progress, Studied } from "../protocol.js";
import { areAlike, haveSameModel, type Settings, settingsIn } from "./settings.js";

export interface Study extends Studied {
  /** For calls to the worker. */
  id: number;
  settings: Settings;
}

/** An analysis, or the measuring of the switches, that is under way. */
export interface Work {
  controller: AbortController;
  progress?: Progress;
}

const NO_SAMPLES: readonly Arrival[] = [];

const keyOf = (keep: Iterable<string>) => JSON.stringify([...keep].sort());

export class Choosing {
  readonly samples = signal(NO_SAMPLES);
  readonly other = signal<Scene | undefined>(undefined);
  readonly work = signal<Work | undefined>(undefined);
  /** Why there is no result, or no measure of the switches. */
  readonly setback = signal<{ message: string; isFailure: boolean } | undefined>(undefined);
  /** The layers that are switched to float32. */
  readonly keep = signal<ReadonlySet<string>>(new Set());

  private readonly latest = signal<Study | undefined>(undefined);
  /** By the key of the layers that are kept. */
  private readonly measures = signal(new Map<string, Measured>());
  /** That of the study, or of the analysis under way. */
  private studied: Scene | undefined;
  private lastId = 0;

  /** The layouts in which the model could take an image. It has none until an image is among the samples. */
  readonly layouts = computed(() => {
    if (!this.hasImages.value) return [];
    const inputs = this.store.runs.items.value.filter(({ role }) => role === "input");
    return inputs.map(({ shape }) => layoutsFor(shape)).find((layouts) => layouts.length > 0) ?? [];
  });
  readonly hasImages = computed(() => this.samples.value.some(isImage));
  readonly settings = computed((): Settings => {
    const { to, tolerance } = settingsIn(this.store.view.value);
    const { resize, normalise, layout } = this.store.imageChoices.value;
    const image = { resize, normalise, layout: this.layouts.value.find((one) => one === layout) };
    return {
      to,
      tolerance,
      other: to === "other" ? this.other.value : undefined,
      samples: this.samples.value,
      image: this.hasImages.value ? image : undefined,
    };
  });
  /** Only while the settings are those that it was made with. */
  readonly study = computed(() => {
    const latest = this.latest.value;
    return latest && areAlike(latest.settings, this.settings.value) ? latest : undefined;
  });
  /** Of the switches as they stand. */
  readonly measured = computed(() => this.study.value && this.measures.value.get(keyOf(this.keep.value)));

  constructor(private readonly store: Store) {
    // Without a run, the worker may have been ended, and the study with it.
    effect(() => {
      const [scene, run] = [store.scene.value, store.runs.latest.value];
      if (this.studied && !(run && haveSameModel(this.studied, scene))) untracked(() => this.outdate());
    });
    let before = this.settings.peek();
    effect(() => {
      const settings = this.settings.value;
      if (!areAlike(before, settings)) untracked(() => this.stop());
      before = settings;
    });
    // A converted model goes with the one that it was made from.
    store.openings.subscribe(() => {
      this.other.value = this.setback.value = undefined;
    });
  }

  async analyse(): Promise<void> {
    const { engine, runs, files } = this.store;
    const [run, settings, id] = [runs.sound.value, this.settings.value, ++this.lastId];
    if (!run) return;
    this.latest.value = undefined;
    this.studied = this.store.scene.value;
    const request = { ...settings, run: run.id, study: id, other: settings.other && files.about(settings.other) };
    await this.carryOut(
      (controls) => engine.analyse("precision", request, controls),
      (studied) => {
        const { before, after } = studied.measures;
        this.latest.value = { ...studied, id, settings };
        this.measures.value = new Map([before, after].map((one) => [keyOf(one.keep), one]));
        this.keep.value = new Set(after.keep);
      },
    );
  }

  /** With the layers that are converted as one with it. */
  switchLayer({ unit }: LayerPrecision, isKept: boolean): void {
    const keep = new Set(this.keep.value);
    for (const name of unit) keep[isKept ? "add" : "delete"](name);
    void this.measure(keep);
  }

  /** Sets the switches, and measures them unless that has been done. */
  async measure(layers: Iterable<string> = this.keep.value): Promise<void> {
    const keep = new Set(layers);
    batch(() => {
      this.stop();
      this.keep.value = keep;
    });
    const study = this.study.value;
    if (!study || this.measured.value) return;
    await this.carryOut(
      (controls) => this.store.engine.analyse("measurePrecision", { study: study.id, keep: [...keep] }, controls),
      (measured) => {
        this.measures.value = new Map(this.measures.value).set(keyOf(keep), measured);
      },
    );
  }

  cancel(): void {
    this.stop("It was cancelled.");
  }

  private stop(message?: string): void {
    this.work.value?.controller.abort();
    batch(() => {
      this.work.value = undefined;
      this.setback.value = message === undefined ? undefined : { message, isFailure: false };
    });
  }

  private outdate(): void {
    const wasShown = this.study.value !== undefined || this.work.value !== undefined;
    this.studied = undefined;
    batch(() => {
      this.stop(wasShown ? "The model or its values have changed since the last analysis." : undefined);
      this.latest.value = undefined;
    });
    this.store.engine.call("forgetPrecision", null).catch(() => {});
  }

  /** Takes the place of any work that is under way. */
  private async carryOut<Answer>(
    ask: (controls: JobControls) => Promise<Answer>,
    publish: (answer: NonNullable<Answer>) => void,
  ): Promise<void> {
    const controller = new AbortController();
    const { signal } = controller;
    batch(() => {
      this.stop();
      this.work.value = { controller };
    });
    const onProgress = (progress: Progress) => {
      if (!signal.aborted) this.work.value = { controller, progress };
    };
    try {
      const answer = await ask({ signal, onProgress });
      if (signal.aborted) return;
      batch(() => {
        this.stop(answer ? undefined : "It was cancelled, as the model was run again.");
        if (answer) publish(answer);
      });
    } catch (problem) {
      if (signal.aborted) return;
      batch(() => {
        this.stop();
        this.setback.value = { message: (problem as Problem).message, isFailure: true };
      });
    }
  }
}

const choosings = new WeakMap<Store, Choosing>();

export function choosingOf(store: Store): Choosing {
  const choosing = choosings.get(store) ?? untracked(() => new Choosing(store));
  choosings.set(store, choosing);
  return choosing;
}
