// Numbers in brackets, as people type them and as Python, NumPy, PyTorch and TensorFlow print them. It needs no runtime.

import { shapeText } from "../binding/fitting.js";
import { describe } from "../checks.js";
import { sizeOf } from "../dtypes.js";
import { counted } from "../words.js";
import { refuseText } from "./numbers.js";

export interface Printed {
  /** What the brackets say. Rows that are told apart only by their lines make one axis. */
  shape: number[];
  /** In row-major order. */
  words: string[];
  /** If there are no brackets, how many words each line has. */
  lines?: number[];
}

const LARGEST_RANK = 32;
const TOKEN = /[[\](),;=\n]|'[^'\n]*'|"[^"\n]*"|[^\s[\](),;=]+/g;
const CLOSERS = new Map([
  ["[", "]"],
  ["(", ")"],
]);
/** Calls whose value is their first argument, unlike `np.ones((2, 3))`. */
const WRAPPER = /^(?!(np|numpy)\.ndarray$)(\w+\.)*(\w*tensor|\w*array|matrix|constant|(u?int|b?float)\d*|bool_?)$/i;
/** What stands before the value: a prompt, a variable, PyTorch's title for a weight, or the head of a `repr`. */
const PREAMBLE =
  /^\s*(Out ?\[\d+\]:\s*)?([a-z_][\w.]* *=\s*)?(Parameter containing:\s*|<tvm\.[^>\n]*>\s*|(?<repr><tf\.)[^>]*?numpy=)?/i;

function unwrapped(text: string): string {
  const { 0: preamble, groups } = PREAMBLE.exec(text) as RegExpExecArray;
  // The line breaks stay, for the places of errors.
  const rest = preamble.replace(/[^\n]/g, "") + text.slice(preamble.length).trimEnd();
  return groups?.repr && rest.endsWith(">") ? rest.slice(0, -1) : rest;
}

/** Whether the text is a printed tensor, and neither JSON nor a table. */
export function isPrinted(text: string): boolean {
  const rest = unwrapped(text).trimStart();
  if (PREAMBLE.exec(text)?.groups?.repr || WRAPPER.test(/^[\w.]+(?=\()/.exec(rest)?.[0] ?? "")) return true;
  const isList = /^[[\s]+([-+\d.]|nan|inf|true|false|np\.|\w+\()/i.test(rest) && rest.startsWith("[");
  if (!isList || !rest.endsWith("]") || /[{"]/.test(rest)) return false;
  return !rest.includes(",") || /\(|\.\.\.|nan|inf|True|False/.test(rest) || rest !== text.trim();
}

class Reader {
  readonly words: string[] = [];
  readonly #tokens: string[];
  #at = 0;

  constructor(text: string) {
    this.#tokens = unwrapped(text).match(TOKEN) ?? [];
  }

  /** A list without its brackets, in which a single value stands for itself. */
  all(): Printed {
    const { words } = this;
    const shape = this.#list(undefined, 0);
    if (this.#tokens.some((token) => CLOSERS.has(token)))
      return { shape: shape[0] === 1 ? shape.slice(1) : shape, words };
    const lines = [0];
    for (const token of this.#tokens) {
      if (token === "\n" || token === ";") lines.push(0);
      else if (token !== ",") lines[lines.length - 1]++;
    }
    return { shape: words.length === 1 ? [] : [words.length], words, lines: lines.filter(Boolean) };
  }

  #refuse(reason: string): never {
    const line = this.#tokens.slice(0, this.#at).filter((token) => token === "\n").length + 1;
    return refuseText(this.#tokens.includes("\n") ? `at line ${line}, ${reason}` : reason);
  }

  #refuseToken(token: string | undefined): never {
    return this.#refuse(
      token === undefined
        ? "a bracket is not closed, so the text may be cut short"
        : `${describe(token)} is out of place`,
    );
  }

  #peek(): string | undefined {
    while (this.#tokens[this.#at] === "\n") this.#at++;
    return this.#tokens[this.#at];
  }

  /** Adds the value's words, and gives its shape. */
  #value(depth: number): number[] {
    if (depth > LARGEST_RANK) this.#refuse(`the brackets are nested more than ${LARGEST_RANK} deep`);
    const token = this.#peek();
    if (token === undefined || /^[\]),;=]/.test(token)) this.#refuseToken(token);
    this.#at++;
    if (CLOSERS.has(token)) return this.#list(CLOSERS.get(token), depth + 1);
    if (token === "..." || token === "…") {
      this.#refuse(
        '"..." stands for numbers that were left out in printing; print the tensor\'s .tolist(), or save it with np.save',
      );
    }
    if (this.#tokens[this.#at] === "(" && WRAPPER.test(token)) return this.#call(depth + 1);
    if (this.#tokens[this.#at] === "(" && /^[a-z]/i.test(token))
      this.#refuse(`${token}(…) is code, which is not run here; give the numbers that it prints`);
    this.words.push(token.replace(/^np\.(True|False)_$|^(?:np|math|torch)\.(nan|inf)$/, "$1$2").replaceAll("−", "-"));
    return [];
  }

  /** Items are set apart by commas or by spaces. Within brackets a semicolon ends a row of numbers, as in MATLAB. */
  #list(closer: string | undefined, depth: number): number[] {
    const rows = [0];
    const separators = new Set<string>();
    let inner: number[] | undefined;
    while (this.#peek() !== closer) {
      const shape = this.#value(depth);
      inner ??= shape;
      if (shape.length + inner.length > 0 && String(shape) !== String(inner)) this.#refuseRagged(inner, shape);
      rows[rows.length - 1]++;
      const endsLine = this.#tokens[this.#at] === "\n";
      const next = this.#peek();
      if (next === "," || next === ";") this.#at++;
      if (next === ";" && closer && shape.length === 0 && this.#peek() !== closer) rows.push(0);
      const isSpace = !endsLine && next !== undefined && !/^[\]),;=]/.test(next) && !/^\.\.\.$/.test(next);
      if (shape.length === 0 && (next === "," || isSpace) && separators.add(isSpace ? " " : ",").size > 1)
        this.#refuse("some numbers are set apart by commas and some by spaces; use one way, and decimal points");
    }
    this.#at++;
    const uneven = rows.find((length) => length !== rows[0]);
    if (uneven !== undefined) this.#refuseRagged([rows[0]], [uneven]);
    return [...(rows.length > 1 ? [rows.length] : []), rows[0], ...(inner ?? [])];
  }

  #refuseRagged(first: number[], other: number[]): never {
    const text = (shape: number[]) =>
      shape.length === 0
        ? "a number without brackets"
        : shape.length === 1
          ? `a row of ${counted(shape[0], "number")}`
          : `a block of ${shape.join(" by ")}`;
    return this.#refuse(`the rows differ in length: ${text(other)} follows ${text(first)}`);
  }

  /** Of the other arguments, such as `dtype=` and `grad_fn=`, only a shape matters. */
  #call(depth: number): number[] {
    this.#at++;
    const shape = this.#value(depth);
    if (this.#peek() !== "," && this.#peek() !== ")") this.#refuseToken(this.#peek());
    let rest = "";
    for (let open = 1; open > 0; this.#at++) {
      const token = this.#peek() ?? this.#refuseToken(undefined);
      if (open === 1 && rest.endsWith(",") && !/^[a-z'")]/i.test(token)) this.#refuseToken(token);
      open += Number(CLOSERS.has(token)) - Number(token === ")" || token === "]");
      rest += token;
    }
    const stated = /,(?:shape|size)=[([]([\d,]*)[)\]]/.exec(rest)?.[1].split(",").filter(Boolean).map(Number);
    if (!stated || String(stated) === String(shape)) return shape;
    if (shape.length === 1 && sizeOf(stated) === shape[0]) return stated;
    return this.#refuse(`the brackets have the shape ${shapeText(shape)}, but the text says ${shapeText(stated)}`);
  }
}

export const readPrinted = (text: string): Printed => new Reader(text.replace(/\r\n?/g, "\n")).all();
