// A tensor's colour bar, histogram and statistics.
import type { Stats } from "relayscope";
import { type Colour, cssColour } from "../logic/colours.js";
import { countText } from "../logic/numbers.js";
import { range, shortNumber } from "./logic/numbers.js";
import { colourOf, type Scale, shadeOf } from "./logic/paint.js";

function Key({ colour, label }: { colour: Colour; label: string }) {
  return (
    <span class="tensor-key">
      <i style={{ background: cssColour(colour) }} /> {label}
    </span>
  );
}

export function ColourBar({ scale, stats }: { scale: Scale; stats: Stats }) {
  const stops = range(9).map((i) =>
    cssColour(scale.low < scale.high ? shadeOf(scale.signed, i / 8) : colourOf(scale, 0)),
  );
  return (
    <div class="row tensor-legend">
      {!Number.isNaN(stats.min) && (
        <>
          {shortNumber(scale.low)}
          <i class="tensor-ramp" style={{ background: `linear-gradient(90deg, ${stops.join()})` }} />
          {shortNumber(scale.high)}
        </>
      )}
      {stats.nans > 0 && <Key colour={colourOf(scale, Number.NaN)} label="NaN" />}
      {stats.infs > 0 && <Key colour={colourOf(scale, Number.POSITIVE_INFINITY)} label="∞" />}
      {stats.infs > 0 && <Key colour={colourOf(scale, Number.NEGATIVE_INFINITY)} label="-∞" />}
    </div>
  );
}

interface SummaryProps {
  stats: Stats;
  size: number;
  /** Goes to the first element that passes a test. */
  onFind(test: (value: number) => boolean): void;
}

export function Summary({ stats, size, onFind }: SummaryProps) {
  const { min, max, mean, std, zeros, nans, infs } = stats;
  const measure = (value: number) => (size > nans + infs ? shortNumber(value) : "–");
  const entries: [label: string, text: string, test?: ((value: number) => boolean) | false][] = [
    ["Min", measure(min), min < max && ((value) => value === min)],
    ["Max", measure(max), min < max && ((value) => value === max)],
    ["Mean", measure(mean)],
    ["Std", measure(std)],
    ["Elements", countText(size)],
    ["Zeros", countText(zeros)],
    ["NaNs", countText(nans), nans > 0 && Number.isNaN],
    ["Infinities", countText(infs), infs > 0 && ((value) => Math.abs(value) === Number.POSITIVE_INFINITY)],
  ];
  return (
    <section class="tensor-summary" aria-label="Statistics">
      <dl>
        {entries.map(([label, text, test], i) => (
          <div key={label} data-alarming={i >= entries.length - 2 && Boolean(test)}>
            <dt>{label}</dt>
            <dd>
              {test ? (
                <button type="button" title="Go to the first" onClick={() => onFind(test)}>
                  {text}
                </button>
              ) : (
                text
              )}
            </dd>
          </div>
        ))}
      </dl>
      {min < max && <Histogram stats={stats} />}
    </section>
  );
}

/** Heights follow the square root of the count, or the zeros after a ReLU would flatten all else. */
function Histogram({ stats: { histogram, min, max } }: { stats: Stats }) {
  const tallest = Math.max(...histogram);
  const edge = (bin: number) => shortNumber(min + ((max - min) * bin) / histogram.length);
  return (
    <figure class="tensor-histogram">
      <div role="img" aria-label="Histogram of the finite values">
        {histogram.map((count, bin) => (
          <span
            key={bin}
            title={`${countText(count)} from ${edge(bin)} to ${edge(bin + 1)}`}
            style={{ height: count && `max(2px, ${100 * Math.sqrt(count / tallest)}%)` }}
          />
        ))}
      </div>
      <figcaption>
        <span>{shortNumber(min)}</span>
        <span>√count</span>
        <span>{shortNumber(max)}</span>
      </figcaption>
    </figure>
  );
}
