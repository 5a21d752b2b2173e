// node tools/bootstrap.mjs document-operators [--check]: rewrites the table in docs/operators.md from the last build.
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import type { OperatorInfo } from "relayscope";
import { ToolError } from "../lib/process.js";

const PAGE = "docs/operators.md";
const MARK = "<!-- The rest of this page is generated. -->";

function describeAttribute({ name, type, required, default: fallback }: OperatorInfo["attributes"][number]): string {
  return `\`${name}: ${type}${required ? "" : ` = ${fallback}`}\``;
}

function row({ name, family, roles, optionalOperands, fusion, attributes }: OperatorInfo): string {
  const operands = roles.map((role, i) => (i < roles.length - optionalOperands ? role : `${role}?`)).join(", ");
  return `| \`${name}\` | ${family} | ${operands} | ${fusion} | ${attributes.map(describeAttribute).join(", ")} |`;
}

function table(operators: OperatorInfo[]): string {
  const head = ["| Operator | Family | Arguments | Fusion | Attributes |", "|---|---|---|---|---|"];
  return [`There are ${operators.length} operators.`, "", ...head, ...operators.map(row), ""].join("\n");
}

export async function main(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: { check: { type: "boolean" } } });
  const built: typeof import("relayscope") = await import(pathToFileURL("dist/lib/node.js").href);
  const page = readFileSync(PAGE, "utf8");
  const current = `${page.split(MARK)[0]}${MARK}\n\n${table(await built.listOperators())}`;
  if (!values.check) writeFileSync(PAGE, current);
  else if (page !== current) throw new ToolError(`${PAGE} is stale. Run: node tools/bootstrap.mjs document-operators`);
}
