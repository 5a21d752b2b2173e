// Which rows a table shows, and in what order.

export interface Sortable<Row> {
  /** Names the order in a link. With a "-" before it, the order is reversed. */
  key: string;
  /** NaN comes last either way. */
  sortBy(row: Row): number | string;
  /** Whether the greatest come first, until the order is reversed. */
  descends?: boolean;
}

/** The key of the order in which the rows are given. */
export const MODEL_ORDER = "node";

/** Sorts `%9` before `%10`, many times faster than a collator does. */
export const naturalKey = (text: string): string =>
  text.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(12, "0"));

/** The column that an order goes by, if it names one. */
export function sortingOf<Column extends Sortable<never>>(columns: readonly Column[], order: string) {
  const isReversed = order.startsWith("-");
  const column = columns.find(({ key }) => key === order.slice(isReversed ? 1 : 0));
  return column && { column, descends: isReversed !== Boolean(column.descends) };
}

/** Equals stay in the order in which they are given. */
export function sortRows<Row>(rows: readonly Row[], columns: readonly Sortable<Row>[], order: string): readonly Row[] {
  const sorting = sortingOf(columns, order);
  if (!sorting) return rows;
  const sign = sorting.descends ? -1 : 1;
  return rows
    .map((row) => ({ row, key: sorting.column.sortBy(row) }))
    .sort(
      ({ key: a }, { key: b }) =>
        Number(Number.isNaN(a)) - Number(Number.isNaN(b)) || (a < b ? -sign : a > b ? sign : 0),
    )
    .map(({ row }) => row);
}

/** The rows whose names hold each word of `text`, and that are in each of the groups. */
export function filterRows<Row extends { name: string }>(
  rows: readonly Row[],
  text: string,
  groups: { of(row: Row): string; chosen: string }[],
): readonly Row[] {
  const words = text.toLowerCase().match(/\S+/g) ?? [];
  return rows.filter(
    (row) =>
      groups.every(({ of, chosen }) => of(row) === chosen) &&
      words.every((word) => row.name.toLowerCase().includes(word)),
  );
}
