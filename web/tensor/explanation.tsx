// How one element was made: its operands with the terms lit, and the sum.
import { useMemo } from "preact/hooks";
import type { Tensor } from "relayscope";
import { countText } from "../logic/numbers.js";
import { Heatmap } from "./heatmap.js";
import { type Axis, coordinateOn, indexText, isSpatial } from "./logic/axes.js";
import { type Explanation, explain, ruleFor, termValue } from "./logic/explain.js";
import { numbersOf, shortNumber, sizeOf } from "./logic/numbers.js";
import { scaleOf } from "./logic/paint.js";
import type { Reading } from "./logic/reading.js";
import { arrange, sheetThrough } from "./logic/sheet.js";
import { largest, statisticsOf } from "./logic/statistics.js";
import type { Call } from "./logic/terms.js";

const TERMS_SHOWN = 9;
const LARGEST_MATRIX = 2 ** 16;

interface OperandProps {
  name: string;
  tensor: Tensor;
  axes: Axis[];
  marks: number[];
}

/** Shows the maps that the terms come from, or a whole matrix if it is small enough to find a row in. */
function Operand({ name, tensor, axes, marks }: OperandProps) {
  const [first = 0, last = first] = [marks[0], marks.at(-1)];
  const matrix = axes.slice(-2);
  const isWhole = !axes.some(isSpatial) && sizeOf(matrix.map(({ extent }) => extent)) <= LARGEST_MATRIX;
  const varies = (axis: Axis) => coordinateOn(axis, first) !== coordinateOn(axis, last);
  const sheet = sheetThrough(arrange(isWhole ? matrix : axes.filter((axis) => isSpatial(axis) || varies(axis))), first);
  return (
    <figure>
      <figcaption title={name}>{name}</figcaption>
      <Heatmap
        label={`${name}, with ${countText(marks.length)} of its elements highlighted`}
        values={numbersOf(tensor)}
        scale={scaleOf(statisticsOf(tensor))}
        sheet={sheet}
        tallest={156}
        anchor={first}
        marks={marks}
      />
    </figure>
  );
}

function headline({ kind, terms, divisor, total }: Explanation): string {
  const count = countText(terms.length);
  const plural = terms.length === 1 ? "" : "s";
  if (kind === "sum") return `Sum of ${count} product${plural} = ${shortNumber(total)}`;
  if (kind === "maximum") return `Largest of ${count} input${plural} = ${shortNumber(total)}`;
  return `Sum of ${count} input${plural} ÷ ${divisor} = ${shortNumber(total)}`;
}

function Terms({ explanation, operands }: { explanation: Explanation; operands: Tensor[] }) {
  const { kind, terms } = explanation;
  const weightOf = (i: number) => (kind === "maximum" ? termValue(terms[i]) : Math.abs(termValue(terms[i])));
  const shown = largest(terms.length, weightOf, TERMS_SHOWN).map((i) => terms[i]);
  const rest = terms.filter((term) => !shown.includes(term));
  return (
    <table class="tensor-terms" aria-label="Terms, largest first">
      <tbody>
        {shown.map((term, rank) => (
          <tr key={rank}>
            <th scope="row">{indexText(operands[0].shape, term.input)}</th>
            <td>{shortNumber(term.inputValue)}</td>
            {term.weight !== undefined && (
              <>
                <td class="tensor-sign">×</td>
                <td title={indexText(operands[1].shape, term.weight)}>{shortNumber(term.weightValue ?? 1)}</td>
                <td class="tensor-sign">=</td>
                <td>{shortNumber(termValue(term))}</td>
              </>
            )}
          </tr>
        ))}
        {rest.length > 0 && (
          <tr>
            <th scope="row" colSpan={kind === "sum" ? 5 : 1}>
              {countText(rest.length)} more
            </th>
            <td>{kind !== "maximum" && shortNumber(rest.reduce((sum, term) => sum + termValue(term), 0))}</td>
          </tr>
        )}
      </tbody>
    </table>
  );
}

export function HowMade({ reading, call, offset }: { reading: Reading; call: Call; offset: number }) {
  const rule = useMemo(() => ruleFor(call), [call]);
  const { min, max } = statisticsOf(call.result);
  const explanation = useMemo(() => rule && explain(rule, call, offset, Math.max(-min, max) || 0), [rule, offset]);
  if (!rule || !explanation) return null;
  const names = reading.flow.operandNames(reading.item, call.operands);
  return (
    <section class="tensor-explanation" aria-label="How this element was made">
      <h3>
        {headline(explanation)}
        {call.operands.length > 2 && <small> after taking off the zero points</small>}
      </h3>
      <div>
        {rule.axes.map((axes, i) => (
          <Operand
            key={i}
            name={names[i] ?? (i ? "weights" : "input")}
            tensor={call.operands[i]}
            axes={axes}
            marks={explanation.terms.map(({ input, weight = 0 }) => (i ? weight : input))}
          />
        ))}
        <Terms explanation={explanation} operands={call.operands} />
      </div>
    </section>
  );
}
