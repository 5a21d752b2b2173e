// Below the panes: views that need the page's whole width, one at a time.
import type { ComponentType } from "preact";
import { PipelinePanel } from "../pipeline/panel.js";
import type { ViewProps } from "./app.js";

/** A link holds the key of the one that is open, in `view.drawer`. Each key is also a view of <relay-scope>. */
export const drawerTabs: { key: string; title: string; Panel: ComponentType<ViewProps> }[] = [
  { key: "passes", title: "Passes", Panel: PipelinePanel },
];

export function Drawer({ store }: ViewProps) {
  const open = drawerTabs.find(({ key }) => key === store.view.value.drawer);
  return (
    <aside class="drawer" aria-label="More views">
      <div class="drawer-tabs">
        {drawerTabs.map((tab) => (
          <button
            key={tab.key}
            type="button"
            aria-expanded={tab === open}
            onClick={() => store.setView({ drawer: tab === open ? "" : tab.key })}
          >
            {tab.title}
          </button>
        ))}
      </div>
      {open && (
        <div class="drawer-body">
          <open.Panel store={store} />
        </div>
      )}
    </aside>
  );
}
