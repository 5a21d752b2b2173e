// A table with a row for each of some nodes, of which a long one shows a page at a time.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { countText } from "../logic/numbers.js";
import { Button } from "./buttons.js";

export interface Column<Row> {
  title: string;
  hint?: string;
  isNumber?: boolean;
  cell(row: Row): ComponentChildren;
}

interface Props<Row> {
  label: string;
  /** What a row is. */
  noun: string;
  rows: readonly Row[];
  columns: Column<Row>[];
  current: Row | undefined;
  onPick(row: Row): void;
}

const PAGE = 100;

export function NodeTable<Row extends { name: string }>({ label, noun, rows, columns, current, onPick }: Props<Row>) {
  const [wanted, setPage] = useState(0);
  const place = current ? rows.indexOf(current) : -1;
  useLayoutEffect(() => {
    if (place >= 0) setPage(Math.floor(place / PAGE));
  }, [current?.name]);
  const start = Math.min(wanted, Math.max(Math.ceil(rows.length / PAGE) - 1, 0)) * PAGE;
  const end = Math.min(start + PAGE, rows.length);
  const turn = (text: string, by: number, disabled: boolean) => (
    <Button disabled={disabled} onClick={() => setPage(start / PAGE + by)}>
      {text}
    </Button>
  );
  return (
    <div class="node-table">
      <table aria-label={label}>
        <thead>
          <tr>
            <th scope="col">{noun[0].toUpperCase() + noun.slice(1)}</th>
            {columns.map(({ title, hint, isNumber }) => (
              <th key={title} scope="col" title={hint} data-number={isNumber}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(start, end).map((row) => (
            <tr key={row.name} aria-current={row === current}>
              <th scope="row">
                <button type="button" class="link clipped keeps-end" title={row.name} onClick={() => onPick(row)}>
                  <bdi dir="ltr">{row.name}</bdi>
                </button>
              </th>
              {columns.map(({ title, isNumber, cell }) => (
                <td key={title} data-number={isNumber}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > PAGE && (
        <p class="node-table-pages">
          {turn("Previous", -1, start === 0)}
          {countText(start + 1)} to {countText(end)} of {countText(rows.length)}
          {turn("Next", 1, end === rows.length)}
        </p>
      )}
    </div>
  );
}
