// The fields that narrow a table: one for names, and a menu for each column that groups the rows.
import { useMemo, useState } from "preact/hooks";
import { filterRows } from "../logic/table.js";
import { Select } from "./choices.js";

export interface Grouping<Row> {
  title: string;
  /** Gives the column a menu, which narrows the table to one of these texts. */
  groupOf?(row: Row): string;
}

const NO_FILTER: { text: string; chosen: Record<string, string> } = { text: "", chosen: {} };

export function useFilters<Row extends { name: string }>(rows: readonly Row[], columns: readonly Grouping<Row>[]) {
  const [filter, setFilter] = useState(NO_FILTER);
  const menus = useMemo(
    () => columns.flatMap(({ title, groupOf: of }) => (of ? { title, of, groups: [...new Set(rows.map(of))] } : [])),
    [rows, columns],
  );
  // A choice outlasts the rows that it was made for, and has no effect while none of them fits it.
  const chosenIn = ({ title, groups }: (typeof menus)[number]) =>
    groups.includes(filter.chosen[title]) ? filter.chosen[title] : "";
  const shown = useMemo(() => {
    const groups = menus.map((menu) => ({ of: menu.of, chosen: chosenIn(menu) })).filter(({ chosen }) => chosen);
    return filterRows(rows, filter.text, groups);
  }, [rows, menus, filter]);
  const fields = (
    <>
      <input
        type="search"
        aria-label="Filter by name"
        placeholder="Filter by name"
        spellcheck={false}
        value={filter.text}
        onInput={(event) => setFilter({ ...filter, text: event.currentTarget.value })}
      />
      {menus.map((menu) => {
        const noun = menu.title.toLowerCase();
        const groups = menu.groups.filter(Boolean).sort();
        return (
          <Select
            key={noun}
            label={`Filter by ${noun}`}
            options={[["", `All ${noun}s`], ...groups.map((group) => [group, group] as const)]}
            value={chosenIn(menu)}
            onChange={(group) => setFilter({ ...filter, chosen: { ...filter.chosen, [menu.title]: group } })}
          />
        );
      })}
    </>
  );
  return { shown, fields, filter, clear: () => setFilter(NO_FILTER) };
}
