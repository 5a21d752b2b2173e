// The layers, worst first, each with its switch.
import { useMemo } from "preact/hooks";
import type { LayerPrecision, PrecisionReport } from "relayscope";
import { listSome } from "../../common/basics.js";
import { briefNumber, countText, percentText } from "../logic/numbers.js";
import { naturalKey } from "../logic/table.js";
import { type Column, NodeTable } from "../ui/node-table.js";
import type { ViewProps } from "../ui/props.js";
import { type Choosing, choosingOf } from "./choosing.js";

export interface LayersProps {
  report: PrecisionReport;
  /** In the model's order. */
  layers: readonly LayerPrecision[];
  current: LayerPrecision | undefined;
  onPick(layer: LayerPrecision): void;
}

export const magnitudeOf = ({ min, max }: LayerPrecision): number => Math.max(Math.abs(min ?? 0), Math.abs(max ?? 0));

export const errorText = (error: number): string => (error === Infinity ? "∞" : `${briefNumber(100 * error)}%`);

function Switch({ choosing, layer }: { choosing: Choosing; layer: LayerPrecision }) {
  const { name, unit } = layer;
  if (unit.length === 0) return <span class="label">always</span>;
  const isKept = choosing.keep.value.has(name);
  return (
    <input
      type="checkbox"
      role="switch"
      class="precision-switch"
      aria-label={`Keep ${name} in float32`}
      aria-checked={isKept}
      title={unit.length > 1 ? `Together with ${listSome(unit.filter((other) => other !== name))}` : undefined}
      checked={isKept}
      onChange={() => choosing.switchLayer(layer, !isKept)}
    />
  );
}

function columnsFor({ layers, limits, outcomes }: PrecisionReport, choosing: Choosing): Column<LayerPrecision>[] {
  const ranks = new Map(layers.map((layer, index) => [layer, index + 1]));
  const measure = { isNumber: true, descends: true };
  const errorColumn = (key: "effect" | "error", title: string, hint: string): Column<LayerPrecision> => ({
    ...{ ...measure, key, title, hint },
    cell: (layer) => (layer[key] === null ? "" : errorText(layer[key])),
    sortBy: (layer) => layer[key] ?? Number.NaN,
  });
  const countColumn = (key: "overflow" | "underflow", title: string, hint: string): Column<LayerPrecision> => ({
    ...{ ...measure, key, title, hint },
    cell: ({ [key]: lost, count }) =>
      lost > 0 && (
        <span data-differs={key === "overflow"} title={`${countText(lost)} of ${countText(count)} values`}>
          {lost / count < 1e-4 ? "<0.01%" : percentText(lost / count)}
        </span>
      ),
    sortBy: ({ [key]: lost, count }) => lost && lost / count,
  });
  const topClass: Column<LayerPrecision> = {
    ...measure,
    key: "top",
    title: "Top class",
    hint: "On how many inputs it changes, when only this layer is converted",
    cell: ({ topChanges, effectInputs }) => (topChanges ? `${topChanges} of ${effectInputs}` : ""),
    sortBy: ({ topChanges }) => topChanges ?? Number.NaN,
  };
  return [
    {
      key: "kept",
      title: "float32",
      hint: "Whether the layer is left in float32",
      descends: true,
      cell: (layer) => <Switch choosing={choosing} layer={layer} />,
      sortBy: ({ name, unit }) => (unit.length === 0 ? Number.NaN : Number(choosing.keep.peek().has(name))),
    },
    {
      key: "rank",
      title: "Rank",
      isNumber: true,
      cell: (layer) => ranks.get(layer),
      sortBy: (layer) => ranks.get(layer) ?? Number.NaN,
    },
    errorColumn("effect", "Effect", "The error of the model's outputs, when only this layer is converted"),
    errorColumn("error", "Own error", "The error of its own result, when only this layer is converted"),
    countColumn("overflow", limits ? "Overflow" : "Clipped", "The share of its values that the target cannot hold"),
    countColumn("underflow", "Underflow", "The share of its values that round to zero, and are not zero"),
    ...(outcomes.before.topClass ? [topClass] : []),
    {
      ...measure,
      key: "range",
      title: "Range",
      hint: "In float32, over all the inputs",
      cell: ({ min, max }) => (min === null || max === null ? "" : `${briefNumber(min)} … ${briefNumber(max)}`),
      sortBy: magnitudeOf,
    },
    { key: "op", title: "Operator", cell: ({ op }) => op, groupOf: ({ op }) => op, sortBy: ({ op }) => naturalKey(op) },
  ];
}

export function Ranking({ store, report, layers, current, onPick }: ViewProps & LayersProps) {
  const columns = useMemo(() => columnsFor(report, choosingOf(store)), [report]);
  return (
    <NodeTable
      label={`Each layer in ${report.target}`}
      noun="layer"
      setting="precision.order"
      opening={["rank", "Worst first"]}
      rows={layers}
      {...{ store, columns, current, onPick }}
    />
  );
}
