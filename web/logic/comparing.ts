// Keeps the latest run compared with the scene's reference.
import { computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import type { ComparisonRow, SceneReference } from "relayscope";
import { filesOf } from "relayscope";
import type { Item } from "../panels.js";
import type { CheckResult, ComparisonResult, Problem } from "../protocol.js";
import type { Engine } from "./engine.js";
import type { FileCache } from "./file-cache.js";
import type { Runs } from "./runs.js";

export interface Compared {
  run: number;
  reference: SceneReference;
  result?: ComparisonResult;
  problem?: string;
}

/** The error's root mean square as a share of the tensor's. It is infinite where they cannot be set side by side. */
export function errorOf({ snr, nonFinite }: Pick<ComparisonRow, "snr" | "nonFinite">): number {
  return Number.isNaN(snr) || nonFinite > 0 ? Infinity : 10 ** (-snr / 20);
}

export class Comparing {
  /** It stays until the next is there, so that the panel holds still. */
  readonly latest = signal<Compared | undefined>(undefined);
  readonly busy = signal(false);
  /** The run's items, each with its error. */
  readonly items: ReadonlySignal<readonly Item[]>;

  constructor(
    engine: Engine,
    runs: Runs,
    files: FileCache,
    reference: ReadonlySignal<SceneReference | undefined>,
    showsNodes: ReadonlySignal<boolean>,
    checked: ReadonlySignal<CheckResult | undefined>,
  ) {
    this.items = computed(() => {
      const latest = this.latest.value;
      const result = checked.value ?? (latest?.run === runs.latest.value?.id ? latest?.result : undefined);
      if (!result) return runs.items.value;
      const rows = [...result.parameters, ...result.rows];
      const errors = new Map(rows.map((row) => [row.node, errorOf(row)]));
      return runs.items.value.map((item) => ({ ...item, error: errors.get(item.name) }));
    });
    let isHeld = false;
    effect(() => {
      const [run, wanted] = [runs.latest.value, reference.value];
      this.busy.value = Boolean(wanted && run && !run.failed);
      if (!wanted || !run || run.failed) this.latest.value = undefined;
      if (!run || run.failed || !(wanted || isHeld)) return;
      // Without a reference, the call frees the last one.
      isHeld = wanted !== undefined;
      let isCurrent = true;
      const publish = (outcome: Pick<Compared, "result" | "problem">) => {
        if (!isCurrent || !wanted) return;
        this.latest.value = { run: run.id, reference: wanted, ...outcome };
        this.busy.value = false;
      };
      engine
        .call("compare", {
          run: run.id,
          reference: wanted,
          nodes: showsNodes.value,
          files: files.select(wanted ? filesOf(wanted) : []),
        })
        .then(
          (result) => publish({ result }),
          ({ message }: Problem) => publish({ problem: message }),
        );
      return () => {
        isCurrent = false;
      };
    });
  }
}
