// Tells the host page what happens in a figure.
import { computed, type ReadonlySignal } from "@preact/signals";
import type { Run } from "../logic/runs.js";
import type { Store } from "../logic/store.js";
import type { Item } from "../panels.js";
import type { FigureNode, FigureRun, RelayScopeEventMap } from "./public.js";

/** A copy, without the measures that arrive later. */
export function nodeOf({
  stats: _stats,
  change: _change,
  milliseconds: _milliseconds,
  error: _error,
  ...node
}: Item): FigureNode {
  return structuredClone(node);
}

export const nodesOf = ({ runs }: Store): FigureNode[] => runs.items.value.map(nodeOf);

export const describeRun = (store: Store, run: Run): FigureRun => ({
  nodes: nodesOf(store),
  warnings: [...run.warnings],
});

export function announce(store: Store, target: EventTarget): void {
  // Later, so that a listener finds the store at rest and may change it.
  const send = <Type extends keyof RelayScopeEventMap>(type: Type, detail: RelayScopeEventMap[Type]["detail"]) =>
    queueMicrotask(() => target.dispatchEvent(new CustomEvent(type, { detail, bubbles: true, composed: true })));
  const whenSet = <T>(watched: ReadonlySignal<T | undefined>, tell: (value: T) => void) =>
    watched.subscribe((value) => value !== undefined && tell(value));

  whenSet(store.runs.latest, (run) => run.failed || send("relay-run", describeRun(store, run)));
  whenSet(store.runs.problem, (problem) => send("relay-error", { ...problem }));

  let selected: string | undefined;
  whenSet(store.selected, (item) => {
    if (item.name !== selected) send("relay-select", { name: item.name, node: nodeOf(item.node ?? item) });
    selected = item.name;
  });

  // A scene that is opened is the author's, and any other text is the reader's.
  let opening = store.openings.value;
  const model = computed(() => store.scene.value.model);
  computed(() => ({ text: model.value, opened: store.openings.value })).subscribe(({ text, opened }) => {
    if (opened === opening && opened > 0 && typeof text === "string") send("relay-edit", { text });
    opening = opened;
  });
}
