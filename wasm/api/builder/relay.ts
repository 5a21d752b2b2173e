// `relay`: the language's forms, and a function for each operator, which is made when it is first asked for.

import { isRecord, refuse } from "../checks.js";
import { about, RelayScopeError } from "../errors.js";
import { startedEngine } from "../init.js";
import type { OperatorInfo } from "../types.js";
import { type Expr, isExpr, type Operand } from "./expr.js";
import { language } from "./language.js";
import type { Operators } from "./operators.js";
import type { Attributes } from "./types.js";

export type Relay = typeof language & Operators;

const PYTHON_NAMES: Readonly<Record<string, keyof typeof language>> = {
  Var: "var",
  Constant: "const",
  Function: "fn",
  Call: "call",
  Tuple: "tuple",
  TupleGetItem: "field",
  Let: "let",
  If: "if",
  GlobalVar: "global",
  Match: "match",
};

/** Runs `work`, and starts its errors with `subject` unless they name it already. */
function naming<T>(subject: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof RelayScopeError && error.reason.startsWith(subject) ? error : about(subject, error);
  }
}

let operators: OperatorInfo[] | undefined;

function registered(): OperatorInfo[] {
  const engine = startedEngine("the builder");
  operators ??= engine.take(engine.native.listOperators());
  return operators;
}

/** TVM's Python takes attributes as further arguments, as in `reshape(x, [2, 3])`. */
function refusePositional(name: string, operands: unknown[]): void {
  const operator = registered().find((each) => each.name === name);
  if (!operator || operator.attributes.length === 0 || operands.length <= operator.operands) return;
  refuse(`attributes go in an object after the arguments, as in { ${operator.attributes[0].name}: ... }`);
}

function callOperator(name: string, given: unknown[]): Expr {
  if (Object.hasOwn(PYTHON_NAMES, name)) refuse(`that is TVM's name for relay.${PYTHON_NAMES[name]}`);
  const args = given.slice(0, given.findLastIndex((argument) => argument !== undefined) + 1);
  const last = args.at(-1);
  const hasAttributes = isRecord(last) && !isExpr(last) && !("data" in last);
  const operands = hasAttributes ? args.slice(0, -1) : args;
  if (!operands.slice(1).every(isExpr)) refusePositional(name, operands);
  return language.call(name, operands as Operand[], hasAttributes ? (last as Attributes) : undefined);
}

/** The next part of each operator's name after `prefix`. */
function namesUnder(prefix: string): string[] {
  const within = registered().filter(({ name }) => name.startsWith(prefix));
  return within.map(({ name }) => name.slice(prefix.length).split(".")[0]);
}

/** Any name may be read, even before `init`, so that calling a wrong one can say which was meant. */
function family<T extends object>(prefix: string, target: T): T {
  const members = new Map<string, unknown>();
  const member = (key: string) => {
    const name = prefix + key;
    if (!members.has(key))
      members.set(
        key,
        family(`${name}.`, (...args: unknown[]) => naming(name, () => callOperator(name, args))),
      );
    return members.get(key);
  };
  // Promises and JSON look for these two on any object.
  const isOrdinary = (key: string) => key in target || key === "then" || key === "toJSON";
  return new Proxy(target, {
    get: (_, key) => (typeof key === "symbol" || isOrdinary(key) ? Reflect.get(target, key) : member(key)),
    has: (_, key) => key in target || (typeof key === "string" && namesUnder(prefix).includes(key)),
    ownKeys: () => [...new Set([...Reflect.ownKeys(target), ...namesUnder(prefix)])],
    getOwnPropertyDescriptor: (_, key) =>
      typeof key === "string" && !isOrdinary(key) && namesUnder(prefix).includes(key)
        ? { value: member(key), enumerable: true, configurable: true }
        : Reflect.getOwnPropertyDescriptor(target, key),
  });
}

function createRelay(): Relay {
  const forms = Object.entries<(...args: never[]) => unknown>(language).map(([name, form]) => [
    name,
    (...args: never[]) => naming(`relay.${name}`, () => form(...args)),
  ]);
  return family("", Object.fromEntries(forms));
}

/** The builder. It needs the runtime: `await init()`, or load a model, first. */
export const relay: Relay = /* @__PURE__ */ createRelay();
