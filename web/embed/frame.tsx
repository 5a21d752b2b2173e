// A figure's frame: the chosen views, its errors, and its footer.
import type { ReadonlySignal } from "@preact/signals";
import { Notices } from "../views/notices.js";
import { readViews } from "./attributes.js";
import type { Figure } from "./figure.js";
import { Footer } from "./footer.js";
import { Panes } from "./panes.js";

/** The attributes that change nothing in the run. */
export interface Look {
  views: string | null;
  label: string;
  inspector: string | undefined;
}

function viewsOrComplaint(text: string | null): [string[], string?] {
  try {
    return [readViews(text)];
  } catch (error) {
    return [readViews(null), (error as Error).message];
  }
}

/** The store shows the result in place of a selection that it cannot find, which would hide an author's slip. */
function selectionComplaint({ store, original }: Figure): string | undefined {
  const scene = store.scene.value;
  const { selection, model } = scene;
  const item = store.selectedNode.value;
  const isAuthored = model === original.value?.model && model === store.runs.latest.value?.scene.model;
  if (!item || !selection || !isAuthored || scene.stage || [item.name, item.label, ...item.aliases].includes(selection))
    return undefined;
  return `Nothing here is called ${selection}, so ${store.labelOf(item.name)} is selected.`;
}

/** To the host, a key seems to be pressed on the element and not in a field, so its shortcuts would take the typing. */
function keepUsedKey(event: KeyboardEvent): void {
  const [target] = event.composedPath() as HTMLElement[];
  const isField = target.isContentEditable || target.matches("input, select, textarea");
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey || event.key === "Escape" || event.key === "Tab";
  if (event.defaultPrevented || (isField && !isShortcut)) event.stopPropagation();
}

export function Frame({ figure, look }: { figure: Figure; look: ReadonlySignal<Look> }) {
  const { label, inspector } = look.value;
  const [views, viewsComplaint] = viewsOrComplaint(look.value.views);
  const complaint = viewsComplaint ?? selectionComplaint(figure);
  return (
    <figure
      class="figure app"
      aria-label={label}
      aria-busy={figure.busy.value}
      data-started={figure.started.value}
      onKeyDown={keepUsedKey}
      onKeyPress={keepUsedKey}
      onKeyUp={keepUsedKey}
    >
      <Panes figure={figure} views={views} />
      {complaint && (
        <p class="notice" role="alert">
          <strong>Warning</strong>
          {complaint}
        </p>
      )}
      <Notices store={figure.store} />
      <Footer figure={figure} inspector={inspector} />
    </figure>
  );
}
