// The graph's search box, buttons and legend.
import { useMemo, useState } from "preact/hooks";
import type { PanelProps } from "../panels.js";
import type { Legend } from "./colouring.js";
import { GENERATED_MARK } from "./labels.js";
import { search } from "./navigation.js";

const ICONS = {
  "Zoom in": "M3 8h10M8 3v10",
  "Zoom out": "M3 8h10",
  "Fit to view": "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4",
  "Open all groups": "M4 6l4-4 4 4M4 10l4 4 4-4",
  "Close all groups": "M4 2l4 4 4-4M4 14l4-4 4 4",
  "Export as SVG": "M8 2v8M4.5 7L8 10.5 11.5 7M3 14h10",
};

export function IconButton({ label, onClick }: { label: keyof typeof ICONS; onClick(): void }) {
  return (
    <button type="button" class="graph-button" aria-label={label} title={label} onClick={onClick}>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={ICONS[label]} />
      </svg>
    </button>
  );
}

/** Enter goes to the next match, and with Shift to the one before. */
export function SearchBox({
  items,
  selection,
  onSelect,
  showsNodes,
}: Pick<PanelProps, "items" | "selection" | "onSelect" | "showsNodes">) {
  const prompt = showsNodes ? "Find a node" : "Find a layer";
  const [query, setQuery] = useState("");
  const matches = useMemo(() => search(items, query), [items, query]);
  const current = selection === undefined ? -1 : matches.indexOf(selection);
  const count = current < 0 ? `${matches.length || "none"} found` : `${current + 1} of ${matches.length}`;
  const go = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || matches.length === 0) return;
    const next = event.shiftKey ? Math.max(current, 0) - 1 : current + 1;
    onSelect(matches[(next + matches.length) % matches.length]);
  };
  return (
    <div class="graph-search">
      <input
        type="search"
        aria-label={prompt}
        placeholder={prompt}
        title="A name, an alias or an operator. Enter goes to the next match."
        spellcheck={false}
        value={query}
        onInput={(event) => setQuery(event.currentTarget.value)}
        onKeyDown={go}
      />
      <span aria-live="polite">{query.trim() && count}</span>
    </div>
  );
}

export function LegendBar({ legend: { title, ramp, swatches }, generated }: { legend: Legend; generated: boolean }) {
  return (
    <ul class="graph-legend" aria-label="Legend">
      {title && <li>{title}</li>}
      {ramp && (
        <li>
          {ramp.low} <i class="graph-ramp" style={{ background: `linear-gradient(90deg, ${ramp.colours.join()})` }} />{" "}
          {ramp.high}
        </li>
      )}
      {swatches.map(({ fill, label }) => (
        <li key={label}>
          <i style={{ background: fill }} /> {label}
        </li>
      ))}
      {generated && <li class="graph-generated">{GENERATED_MARK} generated</li>}
    </ul>
  );
}
