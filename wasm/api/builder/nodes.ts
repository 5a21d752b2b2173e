// Making nodes over checked operands.

import { describe, refuse } from "../checks.js";
import type { Engine } from "../engine.js";
import { startedEngine } from "../init.js";
import { type Expr, isExpr, takeExpr } from "./expr.js";
import { checkList, deeper } from "./forms.js";
import { KINDS, type NativeKind, type NativeParts } from "./native.js";

/** The runtime that holds the expressions, or the latest if there are none. */
export function engineOf(expressions: readonly Expr[]): Engine {
  const engine = expressions[0]?.engine ?? startedEngine("the builder");
  if (expressions.some((expr) => expr.engine !== engine)) {
    refuse("the expressions belong to different runtimes, since init() started another between them");
  }
  return engine;
}

export function make<T extends Expr>(
  kind: NativeKind,
  operands: readonly Expr[],
  parts: NativeParts = {},
  engine = engineOf(operands),
): T {
  const ids = operands.map(({ id }) => id);
  return takeExpr(engine, engine.native.makeExpr(KINDS.indexOf(kind), ids, parts));
}

/** An array becomes a tuple. */
export function checkOperand(operand: unknown, what: string, depth = 0): Expr {
  if (isExpr(operand)) return operand;
  if (Array.isArray(operand)) {
    const inner = deeper(depth, what);
    return make(
      "tuple",
      Array.from(operand, (field) => checkOperand(field, `each field of ${what}`, inner)),
    );
  }
  const isData =
    ["number", "bigint", "boolean"].includes(typeof operand) ||
    ArrayBuffer.isView(operand) ||
    "data" in Object(operand);
  return refuse(
    `${what} must be an expression, but is ${describe(operand)}${isData ? "; relay.const makes one of it" : ""}`,
  );
}

export function checkOperands(operands: unknown, noun: string): Expr[] {
  return checkList(operands, `the list of ${noun}s`, (operand, index) => checkOperand(operand, `${noun} ${index + 1}`));
}

export function checkKind<K extends Expr["kind"]>(expr: unknown, kind: K, what: string): Extract<Expr, { kind: K }> {
  if (isExpr(expr) && expr.kind === kind) return expr as Extract<Expr, { kind: K }>;
  return refuse(`${what} must be a ${kind}, but is ${isExpr(expr) ? `a ${expr.kind}` : describe(expr)}`);
}

export function checkPairs(pairs: unknown, what: string): unknown[][] {
  return checkList(pairs, what, (pair) =>
    Array.isArray(pair) && pair.length === 2 ? pair : refuse(`each of ${what} must be a pair`),
  );
}
