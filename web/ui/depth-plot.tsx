// The frame of a plot with a place for each row, from the model's inputs to its outputs. A click picks a row.
import type { ComponentChildren } from "preact";

export interface Tick {
  /** From 0 at the bottom to 1 at the top. */
  height: number;
  label: string;
}

interface Props<Row> {
  label: string;
  rows: readonly Row[];
  ticks: Tick[];
  caption: ComponentChildren;
  /** Row `i` is at x = i + 0.5, and y runs from 0 at the top to 1. */
  children: ComponentChildren;
  current: Row | undefined;
  onPick(row: Row): void;
}

export function DepthPlot<Row>({ label, rows, ticks, caption, children, current, onPick }: Props<Row>) {
  const place = current ? rows.indexOf(current) : -1;
  const pick = (event: MouseEvent) => {
    const { left, width } = (event.currentTarget as Element).getBoundingClientRect();
    const index = Math.floor(((event.clientX - left) / width) * rows.length);
    onPick(rows[Math.min(Math.max(index, 0), rows.length - 1)]);
  };
  return (
    <figure class="compare-plot">
      <div class="compare-axis" aria-hidden="true">
        {ticks.map((tick) => (
          <span key={tick.label} style={{ bottom: `${100 * tick.height}%` }}>
            {tick.label}
          </span>
        ))}
      </div>
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: the table has a button for each row */}
      <svg viewBox={`0 0 ${rows.length} 1`} preserveAspectRatio="none" role="img" aria-label={label} onClick={pick}>
        <path class="grid" d={ticks.map(({ height }) => `M0 ${1 - height}H${rows.length}`).join("")} />
        {place >= 0 && <path class="cursor" d={`M${place + 0.5} 0V1`} />}
        {children}
      </svg>
      <figcaption>{caption}</figcaption>
    </figure>
  );
}
