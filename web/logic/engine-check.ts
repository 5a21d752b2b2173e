// A check of onnxruntime-web against the run on show. It is no part of the scene, so only a click starts one.
import { batch, computed, effect, type ReadonlySignal, signal, untracked } from "@preact/signals";
import type { CheckRequest, CheckResult, Problem, Progress } from "../protocol.js";
import type { Engine } from "./engine.js";
import { isSource } from "./places.js";
import type { Runs } from "./runs.js";

export type CheckState =
  /** It has no progress while onnxruntime-web loads. */
  | { kind: "working"; progress?: Progress }
  | { kind: "done"; run: number; result: CheckResult }
  | { kind: "failed"; problem: string }
  | { kind: "cancelled" }
  | { kind: "outdated" };

export class EngineCheck {
  readonly request = signal<CheckRequest | undefined>(undefined);
  /** Of the request, and never of any run but the one on show. */
  readonly state = signal<CheckState>({ kind: "outdated" });
  readonly result = computed(() => (this.state.value.kind === "done" ? this.state.value.result : undefined));
  /** Why the run on show cannot be checked. */
  readonly obstacle = computed(() => {
    const run = this.runs.sound.value;
    if (!run) return "The model must run first.";
    const { edits, stage } = run.scene;
    if (!isSource(stage)) return "onnxruntime runs the model as it was written, so choose the source in Passes first.";
    return edits.length > 0 ? "onnxruntime runs the model as it was written, so undo the edits first." : undefined;
  });
  private controller = new AbortController();

  /** A change of `subject`, to another scene or a reference, closes the check. */
  constructor(
    private readonly engine: Engine,
    private readonly runs: Runs,
    subject: ReadonlySignal<unknown>,
  ) {
    effect(() => {
      void runs.sound.value;
      untracked(() => this.end({ kind: "outdated" }));
    });
    effect(() => {
      void subject.value;
      untracked(() => this.close());
    });
  }

  /** Resolves when the check ends. While there is an obstacle, the request is only noted. */
  async start(request: CheckRequest): Promise<void> {
    const run = this.obstacle.value === undefined ? this.runs.latest.value?.id : undefined;
    batch(() => {
      this.end({ kind: run === undefined ? "outdated" : "working" });
      this.request.value = request;
    });
    if (run === undefined) return;
    const { signal } = this.controller;
    const show = (state: CheckState) => {
      if (!signal.aborted) this.state.value = state;
    };
    const onProgress = (progress: Progress) => show({ kind: "working", progress });
    await this.engine.analyse("checkEngine", { run, request }, { signal, onProgress }).then(
      (result) => show(result ? { kind: "done", run, result } : { kind: "cancelled" }),
      ({ message }: Problem) => show({ kind: "failed", problem: message }),
    );
  }

  cancel(): void {
    this.end({ kind: "cancelled" });
  }

  close(): void {
    batch(() => {
      this.end({ kind: "outdated" });
      this.request.value = undefined;
    });
  }

  private end(state: CheckState): void {
    if (this.state.value.kind === "done") this.engine.call("forgetCheck", null).catch(() => {});
    this.controller.abort();
    this.controller = new AbortController();
    this.state.value = state;
  }
}
