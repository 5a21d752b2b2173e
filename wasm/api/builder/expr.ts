// Expressions: views of the C++ IR's immutable nodes. One node has one view, so `===` tells whether two are the same.

import type { Engine } from "../engine.js";
import type { Outcome } from "../native.js";
import type { Dimension, DType, Tensor } from "../types.js";
import { Wrappers } from "./arena.js";
import { KINDS, type NativeDetails, type NativeKind, type NativePattern } from "./native.js";
import type { Attribute, RelayType } from "./types.js";

/** Checking `kind` narrows it. */
export type Expr =
  | VarExpr
  | GlobalExpr
  | ConstructorExpr
  | ConstantExpr
  | CallExpr
  | TupleExpr
  | FieldExpr
  | LetExpr
  | IfExpr
  | FunctionExpr
  | MatchExpr
  | RefExpr
  | RefReadExpr
  | RefWriteExpr
  | WithUnusedExpr;

/** An array is a tuple. */
export type Operand = Expr | readonly Operand[];

/** A wildcard, a variable, a tuple or a constructor. */
export type Pattern = "_" | VarExpr | readonly Pattern[] | { ctor: string; fields?: readonly Pattern[] };

export abstract class ExprBase {
  abstract readonly kind: string;
  readonly #engine: Engine;
  readonly #id: number;
  #children: readonly Expr[] | undefined;
  #symbol: string | undefined;

  /** @internal */
  constructor(engine: Engine, id: number) {
    this.#engine = engine;
    this.#id = id;
  }

  /** @internal */
  get engine(): Engine {
    return this.#engine;
  }

  /** @internal */
  get id(): number {
    return this.#id;
  }

  /** @internal */
  get symbol(): string {
    this.#symbol ??= this.#engine.take(this.#engine.native.symbolOfExpr(this.#id));
    return this.#symbol;
  }

  /** @internal */
  get details(): NativeDetails {
    return this.#engine.take(this.#engine.native.describeExpr(this.#id));
  }

  /** Every expression directly within it, the variables that it binds too. */
  get children(): readonly Expr[] {
    const engine = this.#engine;
    this.#children ??= Object.freeze(
      engine.take(engine.native.childrenOfExpr(this.#id)).map((id) => exprAt(engine, id)),
    );
    return this.#children;
  }

  /** For a call, an operator's name or the callee. */
  get op(): string | Expr | undefined {
    return undefined;
  }

  /** What the model that it came from calls it, such as `%3`. A new node has no name until it is loaded. */
  get name(): string | null {
    return this.details.name || null;
  }

  get aliases(): string[] {
    return this.details.aliases;
  }

  /** In the text that it came from. */
  get line(): number | null {
    return this.details.line || null;
  }

  /** Inferred. */
  get type(): RelayType {
    return this.#engine.take(this.#engine.native.typeOfExpr(this.#id));
  }

  /** `null` unless it is known to be a tensor. */
  get dtype(): DType | null {
    const { type } = this;
    return type && "dtype" in type ? type.dtype : null;
  }

  /** `null` unless it is known to be a tensor. */
  get shape(): Dimension[] | null {
    const { type } = this;
    return type && "shape" in type ? type.shape : null;
  }

  /** Such as `%3 (nn.relu)`. */
  toString(): string {
    const what = typeof this.op === "string" ? this.op : this.kind;
    return this.name === null ? what : `${this.name} (${what})`;
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return `[${this}]`;
  }
}

export abstract class NamedExpr extends ExprBase {
  /** Without `%` or `@`. */
  override get name(): string {
    return this.symbol;
  }
}

export class VarExpr extends NamedExpr {
  readonly kind = "var";
}

export class GlobalExpr extends NamedExpr {
  readonly kind = "global";
}

export class ConstructorExpr extends NamedExpr {
  readonly kind = "constructor";
}

export class ConstantExpr extends ExprBase {
  readonly kind = "constant";

  /** A copy, or `null` if the source left the elements out. */
  get value(): Tensor | null {
    return this.symbol ? null : (this.engine.takeValue(this.engine.native.valueOfExpr(this.id)) as Tensor);
  }
}

export class CallExpr extends ExprBase {
  readonly kind = "call";
  readonly #callsOperator: boolean;

  /** @internal */
  constructor(engine: Engine, id: number, kind: NativeKind) {
    super(engine, id);
    this.#callsOperator = kind === "call";
  }

  override get op(): string | Expr {
    return this.#callsOperator ? this.symbol : this.children[0];
  }

  get args(): readonly Expr[] {
    return this.#callsOperator ? this.children : this.children.slice(1);
  }

  /** With the defaults filled in. */
  get attrs(): Record<string, Attribute> {
    return Object.fromEntries(this.details.attrs);
  }
}

export class TupleExpr extends ExprBase {
  readonly kind = "tuple";

  get fields(): readonly Expr[] {
    return this.children;
  }
}

export class FieldExpr extends ExprBase {
  readonly kind = "field";

  get tuple(): Expr {
    return this.children[0];
  }

  get index(): number {
    return this.details.index;
  }
}

export abstract class ExprWithBody extends ExprBase {
  get body(): Expr {
    return this.children[this.children.length - 1];
  }
}

export class LetExpr extends ExprWithBody {
  readonly kind = "let";

  get variable(): VarExpr {
    return this.children[0] as VarExpr;
  }

  get value(): Expr {
    return this.children[1];
  }
}

export class IfExpr extends ExprBase {
  readonly kind = "if";

  get condition(): Expr {
    return this.children[0];
  }

  get whenTrue(): Expr {
    return this.children[1];
  }

  get whenFalse(): Expr {
    return this.children[2];
  }
}

export class FunctionExpr extends ExprWithBody {
  readonly kind = "function";

  get params(): VarExpr[] {
    return this.children.slice(0, -1) as VarExpr[];
  }

  /** The declared type of the result. */
  get result(): RelayType {
    return this.details.declared;
  }

  get typeParams(): string[] {
    return this.details.typeParams;
  }

  get attrs(): Record<string, Attribute> {
    return Object.fromEntries(this.details.attrs);
  }

  /** The global functions that come with it, other than main. */
  get functions(): Record<string, FunctionExpr> {
    const { engine } = this;
    const listed = engine.take(engine.native.functionsOfExpr(this.id));
    return Object.fromEntries(listed.map(([name, id]) => [name, exprAt(engine, id) as FunctionExpr]));
  }
}

export class MatchExpr extends ExprBase {
  readonly kind = "match";

  get subject(): Expr {
    return this.children[0];
  }

  get arms(): [Pattern, Expr][] {
    const { patterns } = this.details;
    let variable = patterns.length;
    const read = (pattern: NativePattern): Pattern => {
      if (typeof pattern === "number") return this.children[++variable] as VarExpr;
      if (Array.isArray(pattern)) return pattern.map(read);
      return pattern === "_" ? pattern : { ctor: pattern.ctor, fields: pattern.fields.map(read) };
    };
    return patterns.map((pattern, index) => [read(pattern), this.children[index + 1]]);
  }

  /** Whether it is a `match?`, whose arms need not cover every case. */
  get partial(): boolean {
    return this.details.partial;
  }
}

export class RefExpr extends ExprBase {
  readonly kind = "ref";

  get value(): Expr {
    return this.children[0];
  }
}

export class RefReadExpr extends ExprBase {
  readonly kind = "refRead";

  get ref(): Expr {
    return this.children[0];
  }
}

export class RefWriteExpr extends ExprBase {
  readonly kind = "refWrite";

  get ref(): Expr {
    return this.children[0];
  }

  get value(): Expr {
    return this.children[1];
  }
}

/** The result of a scope in which some lines are used by nothing. Its value is its body's. */
export class WithUnusedExpr extends ExprWithBody {
  readonly kind = "withUnused";

  get unused(): Expr[] {
    return this.children.slice(0, -1);
  }
}

const CLASSES: Record<NativeKind, new (engine: Engine, id: number, kind: NativeKind) => Expr> = {
  var: VarExpr,
  global: GlobalExpr,
  constructor: ConstructorExpr,
  constant: ConstantExpr,
  call: CallExpr,
  apply: CallExpr,
  tuple: TupleExpr,
  field: FieldExpr,
  let: LetExpr,
  if: IfExpr,
  function: FunctionExpr,
  match: MatchExpr,
  ref: RefExpr,
  refRead: RefReadExpr,
  refWrite: RefWriteExpr,
  withUnused: WithUnusedExpr,
};

const wrappersOf = new WeakMap<Engine, Wrappers<Expr>>();

/** @internal */
export function exprAt(engine: Engine, id: number): Expr {
  let wrappers = wrappersOf.get(engine);
  if (!wrappers) {
    wrappers = new Wrappers(engine, (at, kind) => new CLASSES[KINDS[kind]](engine, at, KINDS[kind]));
    wrappersOf.set(engine, wrappers);
  }
  return wrappers.get(id);
}

/** @internal */
export function takeExpr<T extends Expr>(engine: Engine, outcome: Outcome<number>): T {
  return exprAt(engine, engine.take(outcome)) as T;
}

export function isExpr(value: unknown): value is Expr {
  return value instanceof ExprBase;
}
