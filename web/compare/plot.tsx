// The error against depth. The table has the same rows for the keyboard.
import { useMemo } from "preact/hooks";
import type { ComparisonRow } from "relayscope";
import { errorOf } from "../logic/comparing.js";
import { briefNumber } from "../logic/numbers.js";
import { DepthPlot } from "../ui/depth-plot.js";
import type { Picking } from "./rows.js";
import { errorScale } from "./scale.js";

/** Only where most of the error is inherited: elsewhere its dot would lie under the other. */
const ownErrorOf = (row: ComparisonRow) => row.own !== null && errorOf(row.own) < errorOf(row) / 2 && errorOf(row.own);

function pathsOf(rows: readonly ComparisonRow[]) {
  const owns = rows.map(ownErrorOf).filter((error) => error !== false);
  const { heightOf, ticks } = errorScale([...rows.map(errorOf), ...owns]);
  const point = (i: number, error: number) => `${i + 0.5} ${(1 - heightOf(error)).toFixed(4)}`;
  // A line of no length with round ends is a dot that stretching leaves round.
  const dots = (errorIn: (row: ComparisonRow) => number | false) =>
    rows.map((row, i) => (errorIn(row) === false ? "" : `M${point(i, errorIn(row) as number)}h0`)).join("");
  return {
    ticks,
    // Constants and shapes are exact all along a model, and would make the line a saw.
    line: rows
      .flatMap((row, i) => (errorOf(row) > 0 ? point(i, errorOf(row)) : []))
      .map((place, i) => `${i === 0 ? "M" : "L"}${place}`)
      .join(""),
    sound: dots((row) => row.ok && errorOf(row)),
    faulty: dots((row) => !row.ok && errorOf(row)),
    own: dots(ownErrorOf),
  };
}

export function ErrorPlot({ rows, current, onPick }: Picking & { rows: readonly ComparisonRow[] }) {
  const { ticks, line, sound, faulty, own } = useMemo(() => pathsOf(rows), [rows]);
  if (rows.length < 2) return null;
  const [first, last] = [rows[0], rows[rows.length - 1]];
  const ends = [first, last].map((row) => `${briefNumber(errorOf(row))} at ${row.name}`);
  const caption = (
    <>
      <span>Relative error by depth</span>
      <span class="sound">not at fault</span>
      {faulty && <span class="faulty">differs</span>}
      {own && <span class="own">on their inputs</span>}
    </>
  );
  return (
    <DepthPlot
      label={`Relative error against depth, from ${ends.join(" to ")}`}
      {...{ rows, ticks, caption, current, onPick }}
    >
      <path class="line" d={line} />
      <path class="dots own" d={own} />
      <path class="dots sound" d={sound} />
      <path class="dots faulty" d={faulty} />
    </DepthPlot>
  );
}
