// Splits a table into cells, and finds its numbers among titles, headers, labels and empty rows.

import type { papa } from "./csv.js";
import { isNumber, refuseText, usualForm } from "./numbers.js";

export interface Row {
  line: number;
  cells: string[];
}

export interface Table {
  /** Of one width. */
  rows: Row[];
  /** Where each column stands in the file, from 0. */
  columns: number[];
  /** The row above, if it is as wide. */
  header: Row | undefined;
  /** The columns that were left out, as ones of words or of row numbers. */
  labels: number[];
}

/** np.savetxt's header and footer, but not a spreadsheet's #N/A or #DIV/0!. */
const COMMENT = /^[ \t]*#(?!N\/A|[A-Z/0]+[!?]|##+([,;\t]|$)).*/gm;
/** A name, as against a number that is damaged or missing. */
const WORD = /^(?![-+−.,($€£]*\d[^\p{L}]*\p{L}{0,2}$|#[A-Z#]|(n\/?a|null|none|[-–?])$)./iu;

const isWord = (cell: string) => WORD.test(cell) && !isNumber(cell);

export const withoutComments = (text: string): string => text.replace(/\r\n?/g, "\n").replace(COMMENT, "");

/** Told from the last lines of numbers, since titles hold any punctuation. A space stands for any white space. */
export function separatorOf(text: string): string {
  const lines = text.split("\n").filter((line) => /\d|nan|inf|true|false/i.test(line));
  const numeric = lines
    .slice(-20)
    .filter((line) => !/\p{L}{2}/u.test(line.replace(/nan|inf(inity)?|true|false/gi, "")));
  const sample = (numeric.length > 0 ? numeric : lines.slice(-1)).map((line) => line.replace(/"[^"]*"/g, "0").trim());
  const marked = [";", "|"].find((mark) => sample.some((line) => line.includes(mark)));
  if (marked) return marked;
  const isBetweenCells = (space: RegExp) => sample.some((line) => space.test(line));
  if (isBetweenCells(/[^,\s] *\t/)) return "\t";
  return isBetweenCells(/[^,\s] +[^,\s]/) && numeric.length > 0 ? " " : isBetweenCells(/,/) ? "," : " ";
}

/** Without the empty rows. */
export function splitRows(csv: typeof papa, text: string, separator: string): Row[] {
  const spaced = separator === " " ? text.replace(/[ \t]+/g, " ").replace(/^ | $/gm, "") : text;
  const { data, errors } = csv.parse<string[]>(spaced, { delimiter: separator, newline: "\n" });
  let next = 1;
  const rows = data.map((cells) => {
    const line = next++;
    for (const cell of cells) if (cell.includes("\n")) next += cell.split("\n").length - 1;
    return { line, cells: cells.map((cell) => usualForm(cell.trim().replace(/^"(.*)"$/, "$1"))) };
  });
  const [error] = errors;
  if (error) refuseText(`line ${rows[error.row ?? 0]?.line ?? 1} has a stray quotation mark; close it or take it out`);
  return rows.filter(({ cells }) => cells.some(Boolean));
}

/** Whether the cells are 0, 1, 2 and so on, as pandas numbers its rows and columns. */
export const countsUp = (cells: string[]): boolean => cells.every((cell, index) => cell === String(index));

const widthOf = ({ cells }: Row) => cells.findLastIndex(Boolean) + 1;

function isHeading(row: Row, last: Row): boolean {
  const filled = row.cells.filter(Boolean);
  if (!filled.some(isNumber)) return filled.some(isWord);
  // pandas leaves the corner above its row numbers empty.
  if (row.cells[0] === "" && last.cells[0] !== "") return countsUp(row.cells.slice(1));
  if (!isWord(filled[0])) return false;
  // A title may hold a number. A row of full width that has only one word is data, with a label or with a fault.
  return widthOf(row) !== widthOf(last) || filled.filter(isWord).length > last.cells.filter(isWord).length + 1;
}

export function findTable(rows: Row[]): Table {
  const last = rows.findLast(({ cells }) => cells.some(isNumber));
  if (!last) refuseText("the text holds no numbers");
  const start = rows.findIndex((row) => row === last || !isHeading(row, last));
  const body = rows.slice(start);
  const header = rows[start - 1]?.cells.length >= widthOf(last) ? rows[start - 1].cells : undefined;

  // A column that is empty throughout is a margin, unless the header names it.
  const width = body.reduce((most, { cells }) => Math.max(most, cells.length), 0);
  const isUsed = (column: number) => body.some(({ cells }) => cells[column]);
  const isNamed = (column: number) => Boolean(header?.[column]) && (header as string[]).filter(Boolean).length > 1;
  const used = [...Array(width).keys()].filter((column) => isUsed(column) || isNamed(column));
  const [left, right] = [used[0], used[used.length - 1]];
  const uneven =
    body.find((row) => row.cells.length <= right && row !== body[0]) ?? body.find((row) => row.cells.length <= right);
  if (uneven) {
    const widest = body.find(({ cells }) => cells.length > right) as Row;
    refuseText(
      `line ${uneven.line} has ${uneven.cells.length} cells, but line ${widest.line} has ${right + 1}; ` +
        "make the rows equally long, and take out any notes or totals",
    );
  }

  const isIndex = header !== undefined && /^(|Unnamed: 0)$/.test(header[left]) && Boolean(header[left + 1]);
  // One word by itself may be a mistyped number.
  const isText = (column: number) =>
    (body.length > 1 || header !== undefined) &&
    isUsed(column) &&
    body.every(({ cells }) => isWord(cells[column]) || (cells[column] === "" && Boolean(header?.[column])));
  const all = Array.from({ length: right + 1 - left }, (_, index) => left + index);
  const labels = new Set(all.filter((column) => (isIndex && column === left) || isText(column)));
  const columns = all.filter((column) => !labels.has(column));
  if (columns.length === 0) refuseText("the text holds no numbers but those of its rows");
  return {
    rows: body.map(({ line, cells }) => ({ line, cells: columns.map((column) => cells[column]) })),
    columns,
    header: header && rows[start - 1],
    labels: [...labels],
  };
}
