// Between models and expressions.

import { checkChoice, refuse } from "../checks.js";
import type { NativeModel } from "../native.js";
import type { Owned } from "../owned.js";
import { type Expr, type FunctionExpr, takeExpr } from "./expr.js";
import type { SourceLanguage } from "./types.js";

export function mainOf({ engine, handle }: Owned<NativeModel>): FunctionExpr {
  return takeExpr(engine, engine.native.mainOfModel(handle));
}

export function sourceOf({ engine, handle }: Owned<NativeModel>, language: SourceLanguage): string {
  checkChoice(language, ["js", "python"], "the language");
  return engine.take(engine.native.sourceOfModel(handle, language === "python"));
}

export function loadExpr({ engine, id }: Expr, shapes: [string, number | number[]][]): NativeModel {
  const whole = shapes.map(([name, shape]): [string, number[]] =>
    typeof shape === "number"
      ? refuse(`shapes pins the dimension ${name}; for a function, give an input's whole shape`)
      : [name, shape],
  );
  return engine.take(engine.native.loadExpr(id, whole));
}
