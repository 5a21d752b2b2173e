// A sheet's exact values, in a table that holds only the cells in view.
import { useLayoutEffect } from "preact/hooks";
import type { Tensor } from "relayscope";
import { isFloat } from "../../common/basics.js";
import { cssColour } from "../logic/colours.js";
import type { Pointing } from "./heatmap.js";
import { inPixels, reveal, useViewport } from "./hooks.js";
import { exactElement, isWide, numbersOf, range } from "./logic/numbers.js";
import { colourOf, type Scale } from "./logic/paint.js";
import { cellOf, offsetOfCell, type Sheet } from "./logic/sheet.js";

const ROW = 24;
const HEADING = 64;
const SCROLLBAR = 16;

function columnWidth(tensor: Tensor): number {
  if (isWide(tensor) || tensor.dtype === "float64") return 200;
  return isFloat(tensor.dtype) ? 132 : tensor.data.BYTES_PER_ELEMENT > 2 ? 110 : 68;
}

/** Which of `count` things of one size to show: whole ones from the start, and the last in full at the end. */
function visible(scrolled: number, room: number, size: number, count: number): number[] {
  const first = Math.max(0, Math.min(Math.ceil(scrolled / size - 0.01), count - 1));
  return range(Math.min(count - first, Math.ceil(room / size))).map((i) => first + i);
}

interface TableProps {
  tensor: Tensor;
  sheet: Sheet;
  scale: Scale;
  tallest: number;
  pointing: Pointing;
}

export function ValueTable({ tensor, sheet, scale, tallest, pointing }: TableProps) {
  const { frame, view, update } = useViewport();
  const width = columnWidth(tensor);
  const rows = visible(view.top, view.height, ROW, sheet.height);
  const columns = visible(view.left, view.width, width, sheet.width);
  useLayoutEffect(() => {
    const { row = 0, column = 0 } = cellOf(sheet, pointing.cursor) ?? {};
    reveal(frame.current as HTMLElement, {
      left: column * width,
      top: row * ROW,
      width: width + HEADING,
      height: 2 * ROW,
    });
    update();
  }, [pointing.cursor, sheet.width, sheet.height]);

  const cell = (row: number, column: number) => {
    const offset = offsetOfCell(sheet, { tile: 0, row, column });
    if (offset === undefined) return <td key={column} />;
    return (
      // biome-ignore lint/a11y/useKeyWithClickEvents: the frame takes the keys
      <td
        key={column}
        aria-current={offset === pointing.cursor}
        style={{ "--swatch": cssColour(colourOf(scale, numbersOf(tensor)[offset])) }}
        onPointerMove={() => pointing.onHover(offset)}
        onClick={() => pointing.onPick(offset)}
      >
        {exactElement(tensor, offset)}
      </td>
    );
  };
  const size = { width: HEADING + sheet.width * width, height: (sheet.height + 1) * ROW };
  return (
    <section
      ref={frame}
      class="tensor-table"
      aria-label="Table of values"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
      tabIndex={0}
      style={inPixels({ height: Math.min(size.height + SCROLLBAR, tallest) })}
      onKeyDown={pointing.onKeyDown}
      onPointerLeave={() => pointing.onHover(undefined)}
    >
      <div style={inPixels(size)}>
        <table
          aria-label="Values"
          style={inPixels({ left: view.left, top: view.top, width: HEADING + columns.length * width })}
        >
          <thead>
            <tr>
              <td style={inPixels({ width: HEADING })} />
              {columns.map((column) => (
                <th key={column} scope="col">
                  {sheet.wrapped ? (sheet.width > 1 ? `+${column}` : "Value") : column}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={row}>
                <th scope="row">{sheet.wrapped ? row * sheet.width : row}</th>
                {columns.map((column) => cell(row, column))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}
