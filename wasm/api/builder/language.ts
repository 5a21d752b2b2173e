// The part of `relay` that is not operators: variables, constants, functions, control flow and data types.

import { checkInteger, checkOptions, checkString, describe, entriesOf, isRecord, refuse } from "../checks.js";
import type { DType, TensorInput } from "../types.js";
import { makeConstant } from "./constants.js";
import type * as nodes from "./expr.js";
import { type Expr, isExpr, type Operand, type Pattern, takeExpr, type VarExpr } from "./expr.js";
import { checkAttributes, checkList, checkType, checkTypeParams, checkWord, deeper } from "./forms.js";
import { nameLayers } from "./layers.js";
import type { NativeDataType, NativePattern } from "./native.js";
import { checkKind, checkOperand, checkOperands, checkPairs, engineOf, make } from "./nodes.js";
import type { Attributes, DataTypeInput, FunctionOptions, TypeInput, UnsupportedOptions } from "./types.js";

const LAST_FIELD = 2 ** 31 - 1;

/** Adds the pattern's variables to `variables`. */
function checkPattern(pattern: unknown, variables: Expr[], depth = 0): NativePattern {
  const inner = (field: unknown) => checkPattern(field, variables, deeper(depth, "the pattern"));
  if (pattern === "_") return pattern;
  if (Array.isArray(pattern)) return Array.from(pattern, inner);
  if (isExpr(pattern)) {
    variables.push(checkKind(pattern, "var", "an expression in a pattern"));
    return pattern.id;
  }
  if (!isRecord(pattern))
    refuse(`a pattern is "_", a variable, an array or { ctor, fields }, not ${describe(pattern)}`);
  checkOptions(pattern, ["ctor", "fields"], "a pattern");
  return { ctor: checkWord(pattern.ctor, "ctor"), fields: checkList(pattern.fields ?? [], "fields", inner) };
}

function checkDataType([name, definition]: [string, DataTypeInput]): NativeDataType {
  checkOptions(definition, ["typeParams", "ctors"], `the type ${name}`);
  return {
    name: checkWord(name, "a type's name"),
    typeParams: checkTypeParams(definition.typeParams),
    ctors: entriesOf(definition.ctors, "ctors").map(([ctor, fields]) => [
      checkWord(ctor, "a constructor's name"),
      checkType({ fields }),
    ]),
  };
}

function makeLet(variable: VarExpr, value: Operand, body: Operand): nodes.LetExpr;
function makeLet(bindings: readonly (readonly [VarExpr, Operand])[], body: Operand): Expr;
function makeLet(first: unknown, second: unknown, third?: unknown): Expr {
  const [bindings, body] = Array.isArray(first) ? [first, second] : [[[first, second]], third];
  return checkPairs(bindings, "the bindings")
    .map(([variable, value]) => [checkKind(variable, "var", "what it binds"), checkOperand(value, "the value")])
    .reduceRight<Expr>((rest, binding) => make("let", [...binding, rest]), checkOperand(body, "the body"));
}

export const language = {
  /** A new variable, whatever its name. Without a type, it takes one from its use or from the value bound to it. */
  var(name: string, type?: TypeInput): VarExpr {
    return make("var", [], { symbol: checkString(name, "the name"), type: checkType(type) });
  },

  /** Numbers are `float32` unless `dtype` is given, whole ones too, where TVM's Python makes `1` an `int32`. */
  const(value: TensorInput, dtype?: DType): nodes.ConstantExpr {
    return makeConstant(value, dtype);
  },

  /** A constant without elements, as in text without its metadata. A run is given them under `name`, or fills them in. */
  missingConst(name: string, type?: TypeInput): nodes.ConstantExpr {
    return make("constant", [], {
      symbol: checkString(name, "the name") || refuse("the name is empty"),
      type: checkType(type),
    });
  },

  /** `load` takes the outermost function's free variables as further parameters. */
  fn(params: readonly VarExpr[], body: Operand, options: FunctionOptions = {}): nodes.FunctionExpr {
    checkOptions(options, ["result", "typeParams", "attrs"], "it");
    const variables = checkList(params, "the list of parameters", (param, index) =>
      checkKind(param, "var", `parameter ${index + 1}`),
    );
    return make("function", [...variables, checkOperand(body, "the body")], {
      type: checkType(options.result),
      typeParams: checkTypeParams(options.typeParams),
      attrs: checkAttributes(options.attrs),
    });
  },

  /** Calls an operator by its name, or a function, a global or a constructor: whatever a call's `op` is. */
  call(op: string | Expr, args: readonly Operand[] = [], attrs?: Attributes): nodes.CallExpr {
    const operands = checkOperands(args, "argument");
    const parts = { attrs: checkAttributes(attrs) };
    if (typeof op === "string") return make("call", operands, { ...parts, symbol: op });
    return make("apply", [checkOperand(op, "the callee"), ...operands], parts);
  },

  /** A call of an operator that cannot be run here. What does not depend on it still runs. */
  unsupported(op: string, args: readonly Operand[], options: UnsupportedOptions = {}): nodes.CallExpr {
    checkOptions(options, ["attrs", "type", "reason"], "it");
    return make("call", checkOperands(args, "argument"), {
      symbol: checkString(op, "the operator's name"),
      attrs: checkAttributes(options.attrs),
      type: checkType(options.type),
      unsupported: checkString(options.reason ?? "", "reason"),
    });
  },

  tuple(fields: readonly Operand[]): nodes.TupleExpr {
    return make("tuple", checkOperands(fields, "field"));
  },

  /** Relay's `%tuple.0`, and TVM's `TupleGetItem`. */
  field(tuple: Operand, index: number): nodes.FieldExpr {
    if (checkInteger(index, 0, "the index") > LAST_FIELD) refuse(`no tuple has a field ${index}`);
    return make("field", [checkOperand(tuple, "the tuple")], { index });
  },

  /** One binding, or a list of `[variable, value]` in their order. A value that is a function may use its variable. */
  let: makeLet,

  if(condition: Expr, whenTrue: Operand, whenFalse: Operand): nodes.IfExpr {
    return make("if", checkOperands([condition, whenTrue, whenFalse], "argument"));
  },

  /** Stands for the function that `relay.module` is given under this name. */
  global(name: string): nodes.GlobalExpr {
    return make("global", [], { symbol: checkString(name, "the name") });
  },

  /** Stands for a constructor of one of `relay.module`'s types. `relay.call` applies it, if only to nothing. */
  ctor(name: string): nodes.ConstructorExpr {
    return make("constructor", [], { symbol: checkWord(name, "the name") });
  },

  match(
    subject: Operand,
    arms: readonly (readonly [Pattern, Operand])[],
    options: { partial?: boolean } = {},
  ): nodes.MatchExpr {
    checkOptions(options, ["partial"], "it");
    const pairs = checkPairs(arms, "the arms");
    const variables: Expr[] = [];
    const patterns = pairs.map(([pattern]) => checkPattern(pattern, variables));
    const operands = [
      checkOperand(subject, "the subject"),
      ...checkOperands(
        pairs.map(([, arm]) => arm),
        "arm",
      ),
    ];
    return make(
      "match",
      operands,
      { patterns, partial: Boolean(options.partial) },
      engineOf([...operands, ...variables]),
    );
  },

  ref(value: Operand): nodes.RefExpr {
    return make("ref", [checkOperand(value, "the value")]);
  },

  refRead(ref: Expr): nodes.RefReadExpr {
    return make("refRead", [checkOperand(ref, "the reference")]);
  },

  refWrite(ref: Expr, value: Operand): nodes.RefWriteExpr {
    return make("refWrite", [checkOperand(ref, "the reference"), checkOperand(value, "the value")]);
  },

  /** `body`, along with lines that nothing uses but that a trace can give. */
  withUnused(unused: readonly Operand[], body: Operand): Expr {
    const lines = checkOperands(unused, "line");
    const result = checkOperand(body, "the body");
    return lines.length === 0 ? result : make("withUnused", [...lines, result]);
  },

  /** Marks expressions, in place, as the layers of a file. `tensors` gives further names to values. */
  nameLayers,

  /**
   * A copy of the function called `main`, or else of the last, that brings the other functions and the data types
   * along. They replace their namesakes in any model that the functions were taken from.
   */
  module(
    functions: Readonly<Record<string, nodes.FunctionExpr>>,
    types?: Readonly<Record<string, DataTypeInput>>,
  ): nodes.FunctionExpr {
    const entries = isExpr(functions) ? [] : entriesOf(functions, "the functions");
    if (entries.length === 0) refuse("it takes the functions by name, as in { main }");
    const engine = engineOf(entries.map(([name, fn]) => checkKind(fn, "function", `@${name}`)));
    const ids = entries.map(([name, { id }]): [string, number] => [name, id]);
    return takeExpr(engine, engine.native.defineModule(ids, entriesOf(types, "the types").map(checkDataType)));
  },
};
