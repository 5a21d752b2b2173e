// A tensor's values: a table of its last two axes, tinted by value, with an index for each other axis.
import { exactNumber, shortNumber } from "../logic/numbers.js";
import { cellIndex, windowSize } from "../logic/window.js";
import type { Element, TensorView } from "../protocol.js";

interface ValuesProps {
  view: TensorView;
  moveTo(origin: number[]): void;
}

export function Values({ view, moveTo }: ValuesProps) {
  const { origin, rows } = view;
  if (rows.length === 0) return <p class="empty">This tensor has no elements.</p>;
  return (
    <div class="values">
      <Slicer view={view} moveTo={moveTo} />
      <div class="table-frame">
        <table aria-label="Values">
          <thead>
            <tr>
              <td />
              {rows[0].map((_, column) => (
                <th key={column} scope="col">
                  {(origin.at(-1) ?? 0) + column}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((values, row) => (
              <tr key={row}>
                <th scope="row">{origin.length > 1 ? (origin.at(-2) ?? 0) + row : ""}</th>
                {values.map((value, column) => (
                  <Cell key={column} view={view} value={value} index={cellIndex(origin, row, column)} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </div>
  );
}

/** A leading axis is fixed at an index. One of the last two is shown whole, or from an index on if it is too long. */
function Slicer({ view: { shape, origin }, moveTo }: ValuesProps) {
  return (
    <div class="slicer">
      <span class="label">Values</span>
      {shape.map((extent, axis) => {
        const role = ["Columns", "Rows"][shape.length - 1 - axis];
        if (extent <= (role ? windowSize : 1)) return null;
        const move = (index: number) => Number.isInteger(index) && moveTo(origin.with(axis, index));
        return (
          <label class="field" key={axis}>
            {role ? `${role} from` : `Axis ${axis}`}
            <input
              type="number"
              min={0}
              max={extent - 1}
              value={origin[axis]}
              onInput={(event) => move(event.currentTarget.valueAsNumber)}
            />
            of {extent.toLocaleString("en")}
          </label>
        );
      })}
    </div>
  );
}

function Cell({ view, value, index }: { view: TensorView; value: Element; index: number[] }) {
  const number = Number(value);
  const scale = Math.max(-view.statistics.min, view.statistics.max);
  const kind = !Number.isFinite(number) ? "non-finite" : number < 0 ? "negative" : number > 0 ? "positive" : "zero";
  return (
    <td
      class={kind}
      title={`[${index.join(", ")}] = ${exactNumber(value, view.dtype)}`}
      style={{ "--strength": String(Math.abs(number) / scale || 0) }}
    >
      {shortNumber(value)}
    </td>
  );
}
