// A table with a row for each of some nodes, which sorts and filters. A long one shows a page at a time.
import { type ComponentChildren, Fragment } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { countText } from "../logic/numbers.js";
import { MODEL_ORDER, naturalKey, type Sortable, sortingOf, sortRows } from "../logic/table.js";
import { Button, LinkButton } from "./buttons.js";
import { Segments } from "./choices.js";
import type { ViewProps } from "./props.js";
import { type Grouping, useFilters } from "./table-filters.js";

export interface Column<Row> extends Sortable<Row>, Grouping<Row> {
  hint?: string;
  isNumber?: boolean;
  cell(row: Row): ComponentChildren;
}

interface Props<Row> extends ViewProps {
  label: string;
  /** What the rows are, if that does not follow what the page shows. */
  noun?: string;
  /** In the model's order. The rows are sorted again whenever this or `columns` is another array. */
  rows: readonly Row[];
  columns: readonly Column<Row>[];
  /** The key of the scene's view that holds the order. */
  setting: string;
  /** The order that the table opens in. */
  opening: readonly [key: string, text: string];
  /** A line below the row. */
  remarkOn?(row: Row): string | undefined;
  current: Row | undefined;
  onPick(row: Row): void;
}

const PAGE = 100;

const byName: Sortable<{ name: string }> = { key: "name", sortBy: ({ name }) => naturalKey(name) };

/** Scrolls only the table: `scrollIntoView` would also move a page that a figure is embedded in. */
function scrollToCurrent(scroller: HTMLElement): void {
  const row = scroller.querySelector("[aria-current=true]")?.getBoundingClientRect();
  if (!row) return;
  const { top } = scroller.getBoundingClientRect();
  const isInSight = row.top >= top + row.height - 1 && row.bottom <= top + scroller.clientHeight + 1;
  if (!isInSight) scroller.scrollTop += row.top - top - scroller.clientHeight / 2;
}

export function NodeTable<Row extends { name: string }>(props: Props<Row>) {
  const { store, label, rows, columns, setting, opening, remarkOn, current, onPick } = props;
  const noun = props.noun ?? store.noun.value;
  const sortables: Sortable<Row>[] = [byName, ...columns];
  const stored = String(store.view.value[setting]);
  const order = stored === MODEL_ORDER || sortingOf(sortables, stored) ? stored : opening[0];
  const setOrder = (key: string) => store.setView({ [setting]: key });
  const sorted = useMemo(() => sortRows(rows, sortables, order), [rows, columns, order]);
  const { shown, fields, filter, clear } = useFilters(sorted, columns);

  // The table opens at its start, and follows only the selections that are made while it is open.
  const [wanted, turnTo] = useState<{ page: number; seeks?: true }>({ page: 0 });
  const { selection } = store.scene.value;
  const followed = useRef(selection);
  const scroller = useRef<HTMLDivElement>(null);
  const placeIn = (list: readonly Row[]) => (current ? list.indexOf(current) : -1);
  const place = placeIn(shown);
  const seek = (at: number) => at >= 0 && turnTo({ page: Math.floor(at / PAGE), seeks: true });
  const isSought = useRef(false);
  useLayoutEffect(() => {
    if (isSought.current) seek(place);
    else turnTo({ page: 0 });
    isSought.current = false;
  }, [order, filter]);
  useLayoutEffect(() => {
    if (followed.current !== selection) seek(place);
    followed.current = selection;
  }, [selection]);
  useLayoutEffect(() => {
    if (scroller.current && wanted.seeks) scrollToCurrent(scroller.current);
    else scroller.current?.scrollTo({ top: 0 });
  }, [wanted]);
  const showCurrent = () => {
    isSought.current = place < 0;
    if (place < 0) clear();
    else seek(place);
  };

  const page = Math.min(wanted.page, Math.max(Math.ceil(shown.length / PAGE) - 1, 0));
  const start = page * PAGE;
  const end = Math.min(start + PAGE, shown.length);
  const isElsewhere = (place < start || place >= end) && placeIn(rows) >= 0;
  const sorting = sortingOf(sortables, order);
  const heading = ({ key, title, hint, isNumber }: Pick<Column<Row>, "key" | "title" | "hint" | "isNumber">) => (
    <th
      key={key}
      scope="col"
      title={hint}
      data-number={isNumber}
      aria-sort={sorting?.column.key !== key ? undefined : sorting.descends ? "descending" : "ascending"}
    >
      <button type="button" class="node-table-sort" onClick={() => setOrder(order === key ? `-${key}` : key)}>
        {title}
      </button>
    </th>
  );
  return (
    <div class="node-table">
      <div class="node-table-bar">
        <Segments label="Order" options={[opening, [MODEL_ORDER, "Graph order"]]} value={order} onChange={setOrder} />
        {fields}
      </div>
      <div class="node-table-rows" ref={scroller}>
        <table aria-label={label}>
          <thead>
            <tr>{[{ ...byName, title: noun[0].toUpperCase() + noun.slice(1) }, ...columns].map(heading)}</tr>
          </thead>
          <tbody>
            {shown.slice(start, end).map((row) => (
              <Fragment key={row.name}>
                <tr aria-current={row === current}>
                  <th scope="row">
                    <button type="button" class="link clipped keeps-end" title={row.name} onClick={() => onPick(row)}>
                      <bdi dir="ltr">{row.name}</bdi>
                    </button>
                  </th>
                  {columns.map(({ key, isNumber, cell }) => (
                    <td key={key} data-number={isNumber}>
                      {cell(row)}
                    </td>
                  ))}
                </tr>
                {remarkOn?.(row) && (
                  <tr class="node-table-remark">
                    <td colSpan={columns.length + 1}>
                      <p>{remarkOn(row)}</p>
                    </td>
                  </tr>
                )}
              </Fragment>
            ))}
          </tbody>
        </table>
      </div>
      {(shown.length < rows.length || shown.length > PAGE) && (
        <p class="node-table-bar">
          {shown.length > PAGE && (
            <>
              <Button disabled={start === 0} onClick={() => turnTo({ page: page - 1 })}>
                Previous
              </Button>
              <Button disabled={end === shown.length} onClick={() => turnTo({ page: page + 1 })}>
                Next
              </Button>
            </>
          )}
          <span aria-live="polite">{rangeText(start, end, shown.length, rows.length)}</span>
          {isElsewhere && <LinkButton onClick={showCurrent}>Show the selected {noun}</LinkButton>}
        </p>
      )}
    </div>
  );
}

function rangeText(start: number, end: number, matches: number, all: number): string {
  const range = matches > PAGE && `${countText(start + 1)} to ${countText(end)}`;
  if (matches === all) return `${range} of ${countText(all)}`;
  if (range) return `${range} of ${countText(matches)} that match`;
  return `${countText(matches)} of ${countText(all)} ${matches === 1 ? "matches" : "match"}`;
}
