// The panel's keys in the scene's view. They may come from a link, so none is trusted to be in range.
import type { SceneView } from "relayscope";

/** These outlast a change of selection, so that one place can be followed from layer to layer. */
const LASTING = ["mode", "at", "show"] as const;
/** These hold only for the node that "tensor.node" names. */
const OF_NODE = ["layout", "rows", "columns", "field", "step", "zoom"] as const;

export type Settings = Record<(typeof LASTING | typeof OF_NODE)[number], string>;

/** What is not set is "". */
export function readSettings(view: SceneView, node: string): Settings {
  const read = (key: string, applies: boolean) => [key, applies ? String(view[`tensor.${key}`] ?? "") : ""];
  return Object.fromEntries([
    ...LASTING.map((key) => read(key, true)),
    ...OF_NODE.map((key) => read(key, view["tensor.node"] === node)),
  ]);
}

export function viewChange(view: SceneView, node: string, change: Partial<Settings>): SceneView {
  const entries: [string, string][] = Object.entries(change);
  if (view["tensor.node"] !== node && OF_NODE.some((key) => key in change)) {
    const stale = OF_NODE.filter((key) => view[`tensor.${key}`]);
    entries.unshift(["node", node], ...stale.map((key): [string, string] => [key, ""]));
  }
  return Object.fromEntries(entries.map(([key, value]) => [`tensor.${key}`, value]));
}
