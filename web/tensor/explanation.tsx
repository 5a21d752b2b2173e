// How one element was made: its operands with the terms lit, and the sum.
import { useMemo } from "preact/hooks";
import type { Terms } from "relayscope";
import { nodeNameOf } from "../logic/layers.js";
import { countOf, countText } from "../logic/numbers.js";
import type { Described, DescribedValue, RunReader } from "../panels.js";
import { useLatest, useOutcome } from "../ui/outcome.js";
import { Heatmap } from "./heatmap.js";
import { type Axis, coordinateOn, indexText, isSpatial, layoutAxes, plainAxes } from "./logic/axes.js";
import { largest } from "./logic/largest.js";
import { numbersOf, range, shortNumber, sizeOf } from "./logic/numbers.js";
import { scaleOf } from "./logic/paint.js";
import type { Reading } from "./logic/reading.js";
import { arrange, sheetThrough } from "./logic/sheet.js";

const TERMS_SHOWN = 9;
const LARGEST_MATRIX = 2 ** 16;
/** Larger operands take too long to copy out of the worker on every selection. */
const LARGEST_OPERAND = 2 ** 24;

interface OperandProps {
  name: string;
  tensor: Described;
  layout: string | null;
  marks: number[];
}

/** Shows the maps that the terms come from, or a whole matrix if it is small enough to find a row in. */
function Operand({ name, tensor, layout, marks }: OperandProps) {
  const axes = layoutAxes(layout ?? "", tensor.shape) ?? plainAxes(tensor.shape);
  const [first = 0, last = first] = [marks[0], marks.at(-1)];
  const matrix = axes.slice(-2);
  const isWhole = !axes.some(isSpatial) && sizeOf(matrix.map(({ extent }) => extent)) <= LARGEST_MATRIX;
  const varies = (axis: Axis) => coordinateOn(axis, first) !== coordinateOn(axis, last);
  const sheet = sheetThrough(arrange(isWhole ? matrix : axes.filter((axis) => isSpatial(axis) || varies(axis))), first);
  return (
    <figure>
      <figcaption class="clipped" title={name}>
        {name}
      </figcaption>
      <Heatmap
        label={`${name}, with ${countText(marks.length)} of its elements highlighted`}
        values={numbersOf(tensor)}
        scale={scaleOf(tensor.stats)}
        sheet={sheet}
        tallest={156}
        anchor={first}
        marks={marks}
      />
    </figure>
  );
}

function headline({ kind, operands, divisor, total }: Terms): string {
  const count = countOf(operands[0].values.length, kind === "sum" ? "product" : "input");
  if (kind === "maximum") return `Largest of ${count} = ${shortNumber(total)}`;
  return `Sum of ${count}${kind === "mean" ? ` ÷ ${divisor}` : ""} = ${shortNumber(total)}`;
}

function TermTable({ terms: { kind, operands } }: { terms: Terms }) {
  const [input, weights] = operands;
  const count = input.values.length;
  const termAt = (i: number) => input.values[i] * (weights?.values[i] ?? 1);
  const shown = largest(count, (i) => (kind === "maximum" ? termAt(i) : Math.abs(termAt(i))), TERMS_SHOWN);
  const rest = range(count).filter((i) => !shown.includes(i));
  return (
    <table class="tensor-terms" aria-label="Terms, largest first">
      <tbody>
        {shown.map((i, rank) => (
          <tr key={rank}>
            <th scope="row">{indexText(input.shape, input.offsets[i])}</th>
            <td>{shortNumber(input.values[i])}</td>
            {weights && (
              <>
                <td class="tensor-sign">×</td>
                <td title={indexText(weights.shape, weights.offsets[i])}>{shortNumber(weights.values[i])}</td>
                <td class="tensor-sign">=</td>
                <td>{shortNumber(termAt(i))}</td>
              </>
            )}
          </tr>
        ))}
        {rest.length > 0 && (
          <tr>
            <th scope="row" colSpan={weights ? 5 : 1}>
              {countText(rest.length)} more
            </th>
            <td>{kind !== "maximum" && shortNumber(rest.reduce((sum, i) => sum + termAt(i), 0))}</td>
          </tr>
        )}
      </tbody>
    </table>
  );
}

/** The operands are copied once for a run, however many elements are pointed at. */
function useTerms(reader: RunReader, { item, value }: Reading, index: number[]) {
  const read = useMemo(() => {
    let operands: Promise<DescribedValue[]> | undefined;
    return async (at: number[]) => {
      const terms = await reader.terms(item.name, at);
      if (!terms) return null;
      if (terms.operands.every(({ shape }) => sizeOf(shape) <= LARGEST_OPERAND))
        operands ??= reader.operands(terms.node);
      return { terms, tensors: ((await operands) ?? []) as Described[] };
    };
  }, [value]);
  return useLatest(useOutcome(() => read(index), [read, String(index)])).value;
}

export function HowMade({ reader, reading, index }: { reader: RunReader; reading: Reading; index: number[] }) {
  const made = useTerms(reader, reading, index);
  if (!made) return null;
  const { terms, tensors } = made;
  return (
    <section class="tensor-explanation" aria-label="How this element was made">
      <h3>
        {headline(terms)}
        {tensors.length > 2 && <small> after taking off the zero points</small>}
        {terms.node !== nodeNameOf(reading.item) && <small> before the rest of the layer</small>}
      </h3>
      <div>
        {terms.operands.slice(0, tensors.length).map(({ name, layout, offsets }, i) => (
          <Operand
            key={i}
            name={reading.flow.item(name ?? "")?.name ?? (i ? "weights" : "input")}
            tensor={tensors[i]}
            layout={layout}
            marks={offsets}
          />
        ))}
        <TermTable terms={terms} />
      </div>
    </section>
  );
}
