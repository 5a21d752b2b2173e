// Runs scenes in the worker, one at a time, and holds what came of the latest.
import { batch, computed, signal } from "@preact/signals";
import type { ModuleListing, Scene } from "relayscope";
import type { SceneRequest } from "../arrivals/calls.js";
import type { Item, RunReader } from "../panels.js";
import type { Problem, Progress, RunOutcome, RunResult } from "../protocol.js";
import type { Engine } from "./engine.js";

export interface Run extends Omit<RunResult, "items" | "summarised"> {
  /** For calls to the worker. */
  id: number;
  /** As it was when the run began. */
  scene: Scene;
  reader: RunReader;
  /** The model loaded but did not run, so nothing is readable. */
  failed: boolean;
}

/** How long a run that is no longer wanted has to reach its next node, before its worker is ended. */
const abortGrace = 3000;
const summaryPause = 250;

export class Runs {
  /** It outlives a change, and a change that does not load, so that the panels hold still as the user types. */
  readonly latest = signal<Run | undefined>(undefined);
  readonly items = signal<readonly Item[]>([]);
  readonly modules = signal<ModuleListing[]>([]);
  readonly problem = signal<Problem | undefined>(undefined);
  /** From a change until its outcome. */
  readonly busy = signal(false);
  readonly progress = signal<Progress | undefined>(undefined);
  /** The run on show, if it is that of the scene and succeeded. */
  readonly sound = computed(() => (this.problem.value || this.busy.value ? undefined : this.latest.value));

  /** Of the last model that loaded, even if it has since been cleared away. */
  lastBindings: Run["bindings"] = [];

  private lastId = 0;
  /** Outcomes of runs up to this one are of another scene, or were cancelled. */
  private forgottenId = 0;
  private waiting: SceneRequest | undefined;
  private underWay: SceneRequest | undefined;
  private lastStarted: SceneRequest | undefined;
  /** A job that outlived one worker is not given a third. */
  private retried: SceneRequest | undefined;
  private delayTimer: ReturnType<typeof setTimeout> | undefined;
  private graceTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly engine: Engine) {
    engine.onProgress = (progress) => {
      this.progress.value = progress;
    };
    engine.onDeath = (problem) => this.recover(problem);
    engine.onInterruption = () => this.resume();
  }

  /** Takes the place of any run that is waiting or under way. */
  request(job: SceneRequest, delay = 0): void {
    this.busy.value = true;
    this.waiting = job;
    clearTimeout(this.delayTimer);
    this.delayTimer = undefined;
    if (delay > 0) this.delayTimer = setTimeout(() => this.request(job), delay);
    else if (this.underWay) this.abort();
    else void this.startWaiting();
  }

  /** Forgets everything. `busy` says that a request is to follow. */
  clear({ busy = false, problem }: { busy?: boolean; problem?: Problem } = {}): void {
    clearTimeout(this.delayTimer);
    this.waiting = this.delayTimer = this.lastStarted = undefined;
    this.forgottenId = this.lastId;
    if (this.underWay) this.abort();
    batch(() => {
      this.dropResult();
      this.modules.value = [];
      this.problem.value = problem;
      this.busy.value = busy;
    });
  }

  cancel(): void {
    const problem = { message: "The run was cancelled." };
    const { value: modules } = this.modules;
    this.clear({ problem });
    this.modules.value = modules;
    this.engine.stop(problem);
  }

  private dropResult(): void {
    this.latest.value = undefined;
    this.items.value = [];
  }

  private abort(): void {
    this.engine.call("abort", null).catch(() => {});
    this.graceTimer ??= setTimeout(() => {
      batch(() => this.dropResult());
      this.engine.stop({ message: "A newer run took this one's place." });
    }, abortGrace);
  }

  /** The worker ended through no fault of this job, so this does not count as a retry. */
  private resume(): void {
    const job = this.waiting ?? this.lastStarted;
    if (!job) return;
    this.clear({ busy: true });
    this.waiting = job;
    this.delayTimer = setTimeout(() => this.request(job));
  }

  private recover(problem: Problem): void {
    const job = this.waiting ?? (this.lastStarted === this.retried ? undefined : this.lastStarted);
    this.clear(job ? { busy: true } : { problem });
    this.retried = job;
    if (job) this.delayTimer = setTimeout(() => this.request(job));
  }

  private async startWaiting(): Promise<void> {
    const job = this.waiting;
    if (!job || this.delayTimer !== undefined) return;
    const id = ++this.lastId;
    this.waiting = undefined;
    this.underWay = this.lastStarted = job;
    const outcome = await this.engine
      .call("run", { ...job, run: id })
      .catch((problem: Problem): RunOutcome => ({ modules: [], problem }));
    clearTimeout(this.graceTimer);
    this.underWay = this.graceTimer = undefined;
    this.progress.value = undefined;
    // A success is shown even if another run waits, so that the page keeps up with a drawing hand.
    if (id > this.forgottenId && !(this.waiting && outcome.problem)) this.publish(id, job.scene, outcome);
    void this.startWaiting();
  }

  private publish(id: number, scene: Scene, { modules, result, problem }: RunOutcome): void {
    batch(() => {
      this.busy.value = this.waiting !== undefined;
      this.modules.value = modules;
      this.problem.value = problem;
      if (!result) return;
      const { items, summarised, ...rest } = result;
      this.latest.value = { ...rest, id, scene, reader: this.engine.reader(id), failed: problem !== undefined };
      this.items.value = items;
      this.lastBindings = result.bindings;
      // It can only fail when a newer run has taken this one's place.
      this.summarise(id, [...items], summarised).catch(() => {});
    });
  }

  private async summarise(run: number, items: Item[], start: number): Promise<void> {
    let shown = performance.now();
    for (let from = start; from < items.length; ) {
      const summaries = await this.engine.call("summarise", { run, from });
      if (this.latest.value?.id !== run) return;
      for (const summary of summaries) {
        items[from] = { ...items[from], ...summary };
        from++;
      }
      if (from < items.length && performance.now() - shown < summaryPause) continue;
      this.items.value = [...items];
      shown = performance.now();
    }
  }
}
