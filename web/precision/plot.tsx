// Each layer's magnitudes against depth, between the limits of the dtype. The table has the same layers for the keyboard.
import { useMemo } from "preact/hooks";
import type { LayerPrecision } from "relayscope";
import { briefNumber, countOf } from "../logic/numbers.js";
import { DepthPlot } from "../ui/depth-plot.js";
import { type LayersProps, magnitudeOf } from "./ranking.js";
import { rangeScale } from "./scale.js";

type Props = LayersProps & { keep: ReadonlySet<string> };

function pathsOf({ report: { limits }, layers, keep }: Props) {
  const ends = layers.flatMap((layer) => (layer.smallest === null ? [] : [layer.smallest, magnitudeOf(layer)]));
  const { heightOf, ticks } = rangeScale(ends, limits ? [limits.smallest, limits.largest] : []);
  const y = (magnitude: number) => (1 - heightOf(magnitude)).toFixed(4);
  const each = (isDrawn: (layer: LayerPrecision) => boolean, draw: (least: string, most: string) => string) =>
    layers
      .map((layer, i) =>
        layer.smallest !== null && isDrawn(layer)
          ? `M${i + 0.5} ${draw(y(layer.smallest), y(magnitudeOf(layer)))}`
          : "",
      )
      .join("");
  // A little longer at both ends, or a layer whose values are all alike would have no bar.
  const bar = (least: string, most: string) => `${least}m0 0.01V${most}v-0.01`;
  const band = (from: number, to: number) => (y(from) === y(to) ? "" : `M0 ${y(from)}H${layers.length}V${y(to)}H0Z`);
  const isKept = ({ name, unit }: LayerPrecision) => unit.length === 0 || keep.has(name);
  return {
    ticks,
    above: limits ? band(limits.largest, Infinity) : "",
    subnormal: limits ? band(limits.smallest, limits.smallestNormal) : "",
    below: limits ? band(0, limits.smallest) : "",
    converted: each((layer) => !isKept(layer), bar),
    kept: each(isKept, bar),
    overflow: each(
      ({ overflow }) => overflow > 0,
      (_, most) => `${most}h0`,
    ),
    underflow: each(
      ({ underflow }) => underflow > 0,
      (least) => `${least}h0`,
    ),
  };
}

export function RangePlot(props: Props) {
  const { report, layers, keep, current, onPick } = props;
  const { ticks, ...paths } = useMemo(() => pathsOf(props), [layers, keep]);
  const { target, limits } = report;
  const countWith = (key: "overflow" | "underflow") => countOf(layers.filter((one) => one[key] > 0).length, "layer");
  const bounds = limits
    ? `${target} holds ${briefNumber(limits.smallest)} to ${briefNumber(limits.largest)}`
    : `${target} has a scale for each tensor`;
  const caption = (
    <>
      <span>Magnitudes by depth</span>
      {paths.converted && <span class="converted">{target}</span>}
      {paths.kept && <span class="kept">float32</span>}
      {paths.overflow && <span class="faulty">{limits ? "overflow" : "clipped"}</span>}
      {paths.underflow && <span class="underflow">underflow</span>}
      <p>
        {bounds}
        {limits && `, with fewer digits below ${briefNumber(limits.smallestNormal)}`}.
      </p>
    </>
  );
  return (
    <DepthPlot
      label={`Magnitudes against depth: ${bounds}. Overflow in ${countWith("overflow")}, underflow in ${countWith("underflow")}.`}
      rows={layers}
      {...{ ticks, caption, current, onPick }}
    >
      <path class="band above" d={paths.above} />
      <path class="band subnormal" d={paths.subnormal} />
      <path class="band below" d={paths.below} />
      <g class="bars" style={{ "--layers": layers.length }}>
        <path class="converted" d={paths.converted} />
        <path class="kept" d={paths.kept} />
      </g>
      <path class="dots underflow" d={paths.underflow} />
      <path class="dots faulty" d={paths.overflow} />
    </DepthPlot>
  );
}
