// The builder's public names.

export type {
  CallExpr,
  ConstantExpr,
  ConstructorExpr,
  Expr,
  FieldExpr,
  FunctionExpr,
  GlobalExpr,
  IfExpr,
  LetExpr,
  MatchExpr,
  Operand,
  Pattern,
  RefExpr,
  RefReadExpr,
  RefWriteExpr,
  TupleExpr,
  VarExpr,
  WithUnusedExpr,
} from "./expr.js";
export { type Relay, relay } from "./relay.js";
export type * from "./types.js";
export { ExprMutator, ExprVisitor } from "./visitors.js";
