// A tensor's statistics and histogram.
import { shortNumber } from "../logic/numbers.js";
import type { TensorView } from "../protocol.js";

export function Statistics({ view }: { view: TensorView }) {
  const { min, max, mean, std, zeros, nans, infs, histogram } = view.statistics;
  const size = view.shape.reduce((product, extent) => product * extent, 1);
  const hasFinite = size > nans + infs;
  const measures = Object.entries({ Min: min, Max: max, Mean: mean, Std: std });
  const counts = Object.entries({ Elements: size, Zeros: zeros, NaNs: nans, Infinities: infs });
  return (
    <div class="statistics">
      <dl>
        {measures.map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{hasFinite ? shortNumber(value) : "–"}</dd>
          </div>
        ))}
        {counts.map(([label, count]) => (
          <div key={label} data-alarming={count > 0 && (label === "NaNs" || label === "Infinities")}>
            <dt>{label}</dt>
            <dd>{count.toLocaleString("en")}</dd>
          </div>
        ))}
      </dl>
      {hasFinite && min < max && <Histogram counts={histogram} min={min} max={max} />}
    </div>
  );
}

/** Heights follow the square root of the count, or the zeros after a ReLU would flatten all else. */
function Histogram({ counts, min, max }: { counts: number[]; min: number; max: number }) {
  const tallest = Math.max(...counts);
  return (
    <figure class="histogram">
      <div role="img" aria-label="Histogram of the finite values">
        {counts.map((count, i) => (
          <span
            key={i}
            title={`${count}`}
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
