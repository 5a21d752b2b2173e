// What the inspector and an embedded figure both give their views and panels.
import type { Store } from "../logic/store.js";
import type { PanelProps } from "../panels.js";

export interface ViewProps {
  store: Store;
}

export function panelProps(store: Store): PanelProps {
  return {
    items: store.shownItems.value,
    selection: store.selected.value?.name,
    onSelect: store.select,
    showsNodes: store.showsNodes.value,
    onShowNodes: store.hasLayers.value ? store.showNodes : undefined,
    view: store.view.value,
    onView: store.setView,
  };
}

/** What is left from before a change that does not load must not be taken for its result. */
export function isStaleRun({ runs }: Store): boolean {
  return runs.problem.value !== undefined && runs.latest.value?.failed === false;
}
