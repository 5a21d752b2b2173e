// A tensor from CSV or the text of np.savetxt. Where that can be read in two ways, the parameter's shape decides.

import { fittedShape, shapeText } from "../binding/fitting.js";
import { RelayScopeError } from "../errors.js";
import type { Dimension, DType } from "../types.js";
import { counted, listSome } from "../words.js";
import type { papa } from "./csv.js";
import { type Cells, decimalMarkOf, numbersOf, refuseText } from "./numbers.js";
import { countsUp, findTable, separatorOf, splitRows, type Table, withoutComments } from "./rows.js";
import { shapeForTable } from "./shapes.js";

export interface Numbers {
  shape: number[];
  data: (number | bigint)[];
  warnings: string[];
}

const ONE_NUMBER = /^[-+−]?\d+(,\d+)?(e[-+]?\d+)?$/i;

const ownShape = ({ rows, columns }: Table) => [rows.length, columns.length];

/** Without a parameter, a single row or column is a list, as for np.loadtxt. */
function shapeFor(table: Table, declared: Dimension[] | null): number[] | undefined {
  const [rows, columns] = ownShape(table);
  return declared ? shapeForTable(rows, columns, declared) : [rows, columns].filter((extent) => extent !== 1);
}

function cellsOf({ rows, columns }: Table): Cells {
  const width = columns.length;
  return {
    texts: rows.flatMap(({ cells }) => cells),
    placeOf: (index) => `line ${rows[Math.floor(index / width)].line}, column ${columns[index % width] + 1}`,
  };
}

/** One column with decimal commas has no other separator, so it looks like two columns of whole numbers. */
function findCommaTable(csv: typeof papa, text: string, declared: Dimension[] | null): [Table, string] {
  const rows = splitRows(csv, text, ",");
  const asColumns = (): [Table, string] => [findTable(rows), ","];
  if (rows.some(({ cells }) => cells.length > 2 && /^[-+]?\d/.test(cells[0]))) return asColumns();
  const lines = splitRows(csv, text, ";");
  const numeric = lines.filter(({ cells }) => /^[-+−]?\d/.test(cells[0]));
  if (!declared || numeric.length === 0 || !numeric.every(({ cells }) => ONE_NUMBER.test(cells[0]))) return asColumns();
  const above = rows.findLast(({ line }) => line < numeric[0].line);
  if (above?.cells.length === 2 && above.cells[1] !== "") return asColumns();
  const isEven = numeric.every(({ cells }) => cells[0].includes(","));
  if (isEven && shapeForTable(numeric.length, 2, declared)) return asColumns();
  const isStatic = declared.every((extent) => typeof extent === "number");
  const fits = isStatic ? shapeForTable(numeric.length, 1, declared) : fittedShape([numeric.length], declared);
  if (fits && isEven && !above && numeric.length > 2 && countsUp(numeric.map(({ cells }) => cells[0].split(",")[0]))) {
    refuseText(
      `line ${numeric[0].line} and those after it may have decimal commas, or begin with their rows' numbers; ` +
        "write decimal points, or save it without the index",
    );
  }
  return fits ? [findTable(lines), ";"] : asColumns();
}

/** A first row of 0, 1, 2 and so on may be the header that pandas gives columns without names. */
function withoutNumberedHeader(table: Table, declared: Dimension[] | null): Table {
  const [first, ...rest] = table.rows;
  if (table.header || rest.length === 0 || !countsUp(first.cells)) return table;
  const shorter = { ...table, rows: rest };
  if (!shapeFor(shorter, declared)) return table;
  if (!shapeFor(table, declared)) return shorter;
  return refuseText(
    `line ${first.line} may be data, or the column numbers that pandas writes; ` +
      "if it is data put a row of names above it, and if not take it out",
  );
}

function refuseShape(table: Table, declared: Dimension[]): never {
  const [rows, columns] = ownShape(table);
  const lines = `lines ${table.rows[0].line} to ${table.rows[rows - 1].line}`;
  const advice = shapeForTable(columns, rows, declared)
    ? "it would if it were transposed"
    : "keep only the tensor's own rows and columns, or save it with np.save";
  throw new RelayScopeError(
    "binding",
    `the table in ${lines} has ${counted(rows, "row")} of ${counted(columns, "number")}, which does not fill the shape ${shapeText(declared)}; ${advice}`,
  );
}

export function readTable(csv: typeof papa, source: string, dtype: DType, declared: Dimension[] | null): Numbers {
  const text = withoutComments(source);
  const guess = separatorOf(text);
  const [found, separator] =
    guess === "," ? findCommaTable(csv, text, declared) : [findTable(splitRows(csv, text, guess)), guess];
  const table = withoutNumberedHeader(found, declared);
  const cells = cellsOf(table);
  const mark = decimalMarkOf(cells, separator !== ";");
  const data = numbersOf(cells, mark, dtype);
  const shape = shapeFor(table, declared) ?? refuseShape(table, declared ?? []);

  const [rows, columns] = ownShape(table);
  // In one column, pandas writes a missing value so, where an empty row has no quotation marks.
  const missing = columns === 1 ? text.split("\n").indexOf('""') + 1 : 0;
  if (missing > 0) refuseText(`line ${missing} is empty; write a plain number there, or nan`);
  if (declared && rows > 1 && columns === 1 && fittedShape([rows, 1], declared) && fittedShape([1, rows], declared)) {
    refuseText(
      `one column of ${rows} numbers may be (1, ${rows}) or (${rows}, 1) for the shape ${shapeText(declared)}; ` +
        "write one sequence as one row, or pin the shape",
    );
  }
  const { header, labels } = table;
  const assumed: [boolean, string][] = [
    [
      labels.length > 0,
      `these columns hold words or row numbers, and are left out: ${listSome(labels.map((column) => `${column + 1}`))}`,
    ],
    [
      columns === 1 && /\d/.test(header?.cells[table.columns[0]] ?? ""),
      `line ${header?.line} was taken for a header, and left out`,
    ],
    [table !== found, `line ${found.rows[0].line} was taken for the columns' numbers, and left out`],
    [guess !== separator && mark === ",", "the table was read as one column with decimal commas"],
  ];
  return { shape, data, warnings: assumed.filter(([holds]) => holds).map(([, warning]) => warning) };
}
