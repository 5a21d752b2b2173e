// Below the panes: views that need the page's whole width, one at a time.
import type { ComponentChildren, ComponentType } from "preact";
import { ComparePanel } from "../compare/panel.js";
import { HealthPanel } from "../diagnosis/health.js";
import { ProfilePanel } from "../diagnosis/profile.js";
import type { Store } from "../logic/store.js";
import { PipelinePanel } from "../pipeline/panel.js";
import { PrecisionPanel } from "../precision/panel.js";
import type { ViewProps } from "../ui/props.js";

interface Tab {
  key: string;
  title: string;
  Panel: ComponentType<ViewProps>;
  /** What there is to see in it, in a word or two. */
  alarm?(store: Store): string | undefined;
}

function firstDifference({ comparing, check }: Store): string | undefined {
  return comparing.latest.value?.result?.first || check.result.value?.status === "differs" ? "differs" : undefined;
}

const anyNan = ({ runs }: Store) => (runs.items.value.some(({ stats }) => stats?.nans) ? "NaN" : undefined);

/** A link holds the key of the one that is open, in `view.drawer`. Each key is also a view of <relay-scope>. */
export const drawerTabs: Tab[] = [
  { key: "passes", title: "Passes", Panel: PipelinePanel },
  { key: "compare", title: "Compare", Panel: ComparePanel, alarm: firstDifference },
  { key: "health", title: "Health", Panel: HealthPanel, alarm: anyNan },
  { key: "profile", title: "Profile", Panel: ProfilePanel },
  { key: "precision", title: "Precision", Panel: PrecisionPanel },
];

/** `children` go at the far end of the row of tabs. */
export function Drawer({ store, children }: ViewProps & { children: ComponentChildren }) {
  const open = drawerTabs.find(({ key }) => key === store.view.value.drawer);
  return (
    <aside class="drawer" aria-label="More views">
      <div class="row drawer-bar">
        <div class="drawer-tabs">
          {drawerTabs.map((tab) => (
            <button
              key={tab.key}
              type="button"
              aria-expanded={tab === open}
              onClick={() => store.setView({ drawer: tab === open ? "" : tab.key })}
            >
              {tab.title} <mark>{tab.alarm?.(store)}</mark>
            </button>
          ))}
        </div>
        {children}
      </div>
      {open && (
        <div class="drawer-body">
          <open.Panel store={store} />
        </div>
      )}
    </aside>
  );
}
