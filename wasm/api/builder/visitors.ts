// Walking and rewriting expressions, from the leaves up and without recursion.

import { describe, refuse } from "../checks.js";
import type * as nodes from "./expr.js";
import { type Expr, isExpr, takeExpr } from "./expr.js";
import { checkKind, engineOf } from "./nodes.js";

/** The method for a node, such as `visitCall`. */
const methodFor = ({ kind }: Expr) =>
  `visit${kind[0].toUpperCase()}${kind.slice(1)}` as `visit${Capitalize<Expr["kind"]>}`;

/** A node's method is called once, after those of all its children, so `this.visit(child)` in it only looks up a result. */
export abstract class ExprWalker<Result> {
  readonly #results = new Map<Expr, Result>();
  readonly #underWay = new Set<Expr>();

  visit(expr: Expr): Result {
    if (!isExpr(expr)) refuse(`visit takes an expression, such as model.main, but is given ${describe(expr)}`);
    const path = [{ node: expr, next: 0 }];
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const { node } = step;
      if (this.#results.has(node)) path.pop();
      else if (step.next < node.children.length) path.push({ node: node.children[step.next++], next: 0 });
      else this.#results.set(node, this.#dispatch(node));
    }
    return this.#results.get(expr) as Result;
  }

  visitVar(variable: nodes.VarExpr): Result {
    return this.visitChildren(variable);
  }
  visitGlobal(global: nodes.GlobalExpr): Result {
    return this.visitChildren(global);
  }
  visitConstructor(ctor: nodes.ConstructorExpr): Result {
    return this.visitChildren(ctor);
  }
  visitConstant(constant: nodes.ConstantExpr): Result {
    return this.visitChildren(constant);
  }
  visitCall(call: nodes.CallExpr): Result {
    return this.visitChildren(call);
  }
  visitTuple(tuple: nodes.TupleExpr): Result {
    return this.visitChildren(tuple);
  }
  visitField(field: nodes.FieldExpr): Result {
    return this.visitChildren(field);
  }
  visitLet(binding: nodes.LetExpr): Result {
    return this.visitChildren(binding);
  }
  visitIf(branch: nodes.IfExpr): Result {
    return this.visitChildren(branch);
  }
  visitFunction(fn: nodes.FunctionExpr): Result {
    return this.visitChildren(fn);
  }
  visitMatch(match: nodes.MatchExpr): Result {
    return this.visitChildren(match);
  }
  visitRef(ref: nodes.RefExpr): Result {
    return this.visitChildren(ref);
  }
  visitRefRead(read: nodes.RefReadExpr): Result {
    return this.visitChildren(read);
  }
  visitRefWrite(write: nodes.RefWriteExpr): Result {
    return this.visitChildren(write);
  }
  visitWithUnused(scope: nodes.WithUnusedExpr): Result {
    return this.visitChildren(scope);
  }

  /** What a method does unless it is overridden. */
  protected abstract visitChildren(expr: Expr): Result;

  /** @internal */
  protected accept(_expr: Expr, result: Result): Result {
    return result;
  }

  #dispatch(expr: Expr): Result {
    const method = methodFor(expr);
    if (this.#underWay.has(expr))
      refuse(`${method} visits its own node again, which would never end; call super.${method}`);
    this.#underWay.add(expr);
    try {
      return this.accept(expr, this[method](expr as never));
    } finally {
      this.#underWay.delete(expr);
    }
  }
}

/** Override the methods for the nodes of interest. */
export class ExprVisitor extends ExprWalker<void> {
  protected override visitChildren(): void {}
}

/** The positions, among a node's children, of the variables that it binds. */
function boundRange(expr: Expr): [number, number] {
  if (expr.kind === "match") return [expr.arms.length + 1, expr.children.length];
  return [0, expr.kind === "function" ? expr.children.length - 1 : expr.kind === "let" ? 1 : 0];
}

const sameNodes = (left: readonly Expr[], right: readonly Expr[]) =>
  left.length === right.length && left.every((node, index) => node === right[index]);

/** Each method gives what is to stand in its node's place. `super`'s gives the node itself if no child has changed. */
export class ExprMutator extends ExprWalker<Expr> {
  protected override visitChildren<T extends Expr>(expr: T): T {
    if (!isExpr(expr)) refuse(`a visit method must be given its node, not ${describe(expr)}`);
    const children = expr.children.map((child) => this.visit(child));
    if (sameNodes(children, expr.children)) return expr;
    for (const variable of children.slice(...boundRange(expr))) {
      checkKind(variable, "var", `what visitVar gives for a variable that a visited ${expr.kind} binds`);
    }
    const engine = engineOf([expr, ...children]);
    return takeExpr(
      engine,
      engine.native.rebuildExpr(
        expr.id,
        children.map(({ id }) => id),
      ),
    );
  }

  /** @internal */
  protected override accept(expr: Expr, result: Expr): Expr {
    if (!isExpr(result)) {
      const method = methodFor(expr);
      const place = expr.name ? ` for ${expr.name}` : "";
      refuse(
        `${method} returned ${result === undefined ? "nothing" : describe(result)}${place}; it must return an expression, such as that of super.${method}`,
      );
    }
    if (result === expr) return result;
    const isCopy =
      result.kind === "call" &&
      expr.kind === "call" &&
      result.symbol === expr.symbol &&
      sameNodes(
        result.children,
        expr.children.map((child) => this.visit(child)),
      );
    const engine = engineOf([expr, result]);
    engine.take(engine.native.replaceExpr(expr.id, result.id, isCopy));
    return result;
  }
}
