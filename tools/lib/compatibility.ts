// Asks the compiler whether today's declarations can stand in for earlier ones.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { remove } from "./cache.js";
import { type Declarations, resolveImport } from "./surface.js";

interface Export {
  /**
   * `instance` is a class that is exported only as a type, and `choice` a union of strings. A type with parameters is
   * `generic`, and is checked only where it is used.
   */
  kind: "value" | "class" | "instance" | "choice" | "type" | "generic";
  file: string;
  local: string;
}

function kindOf(keyword: string, rest: string): Export["kind"] {
  if (keyword === "class") return "class";
  if (keyword !== "type" && keyword !== "interface") return "value";
  return rest.startsWith("<") ? "generic" : /^ = "[^"]*"( \| "[^"]*")*;/.test(rest) ? "choice" : "type";
}

function exportsOf(files: Declarations, file: string): Map<string, Export> {
  const text = files.get(file) ?? "";
  const found = new Map<string, Export>();
  for (const [, keyword, local, rest] of text.matchAll(/^export (?:declare )?(?:abstract )?(\w+) ([\w$]+)(.*)/gm)) {
    found.set(local, { kind: kindOf(keyword, rest), file, local });
  }
  for (const [, onlyTypes, what, from] of text.matchAll(/^export (type )?(\*(?: as \w+)?|\{.*\}) from "(.*)";/gm)) {
    const all = exportsOf(files, resolveImport(file, from));
    if (what.startsWith("* as ")) found.set(what.slice("* as ".length), { kind: "value", file, local: "" });
    const names = what === "*" ? [...all.keys()] : what.startsWith("{") ? what.slice(1, -1).split(",") : [];
    for (const name of names) {
      const [inner, outer = inner] = name.replace(/^\s*(type )?|\s*$/g, "").split(" as ");
      const given = all.get(inner);
      if (!given || (onlyTypes && given.kind === "value")) continue;
      const isTypeOnly = given.kind === "class" && (onlyTypes || /^\s*type /.test(name));
      found.set(outer, isTypeOnly ? { ...given, kind: "instance" } : given);
    }
  }
  return found;
}

/**
 * Users get their objects and error codes from the package, so an earlier signature that names a class or a choice
 * means today's. The earlier one is kept beside it as `NAME$was`, to be compared by itself.
 */
function withTodaysNames(files: Declarations, exported: Map<string, Export>): Declarations {
  const changed = new Map(files);
  for (const [name, { kind, file, local }] of exported) {
    if (!["class", "instance", "choice"].includes(kind)) continue;
    const renamed = changed.get(file)?.replace(new RegExp(`^(export .*(?:class|type) ${local})\\b`, "m"), "$1$$was");
    changed.set(file, `import { ${name} as ${local} } from "relayscope";\nexport { ${local} };\n${renamed}`);
  }
  // Protected members make a class unlike any other.
  return new Map([...changed].map(([file, text]) => [file, text.replace(/^ *protected .*;\n/gm, "")]));
}

// Assigning alone would miss a dropped option or parameter, and a method that takes less than it did.
const helpers = `
import type * as now from "relayscope";
type Keys<T> = T extends object ? keyof T : never;
type OptionKeys<T> = T extends object ? ({} extends T ? keyof T : never) : never;
type LostIn<A extends unknown[], B extends unknown[]> = {
  [I in keyof A]-?: I extends keyof B ? Exclude<OptionKeys<A[I]>, Keys<B[I]>> : number extends B["length"] ? never : I;
}[number];
type LostOptions<Was, Now> = Was extends (...a: infer A) => unknown
  ? Now extends (...b: infer B) => unknown ? LostIn<Required<A>, Required<B>> : never
  : never;
type LostMembers<Was, Now> =
  | Exclude<Keys<Was>, Keys<Now>>
  | { [K in keyof Was & keyof Now]-?: LostOptions<Was[K], Now[K]> }[keyof Was & keyof Now];
type Strict<T> = { [K in keyof T]: T[K] extends (...a: infer A) => infer R ? (...a: A) => R : T[K] };
type Fits<Given extends Wanted, Wanted> = [Given, Wanted];
type None<Lost extends never> = Lost;`;

function checksOf(name: string, { kind, file, local }: Export): string[] {
  const [was, now] = [`import("./node.js").${name}`, `now.${name}`];
  const kept = `import("./${file}.js").${local}$was`;
  const [before, today] = [kept, name].map((type) => `(typeof ${type})["prototype"]`);
  const instance = [`Fits<${today}, Strict<${before}>>`, `None<LostMembers<${before}, ${today}>>`];
  const checks = {
    value: [`Fits<typeof ${now}, typeof ${was}>`, `None<LostOptions<typeof ${was}, typeof ${now}>>`],
    class: [`Fits<typeof ${now}, typeof ${kept}>`, ...instance],
    instance,
    choice: [`Fits<${kept}, ${now}>`],
    type: [`None<Exclude<Keys<${was}>, Keys<${now}>>>`],
    generic: [],
  };
  return checks[kind];
}

/** What no longer holds of `earlier` in the package built in `root`: the compiler's words, each after a public name. */
export function incompatibilities(earlier: Declarations, root: string): string[] {
  const exported = exportsOf(earlier, "node");
  const lines = [...exported].map(
    ([name, found]) => `import type { ${name} } from "relayscope"; type ${name}$ = [${checksOf(name, found)}];`,
  );
  // Only inside the package does its own name resolve.
  mkdirSync(join(root, "build"), { recursive: true });
  const folder = mkdtempSync(join(root, "build", "compatibility-"));
  try {
    for (const [file, text] of withTodaysNames(earlier, exported)) {
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      writeFileSync(join(folder, `${file}.d.ts`), text);
    }
    writeFileSync(join(folder, "checks.ts"), [...lines, helpers].join("\n"));
    const config = { extends: "../../tsconfig.base.json", compilerOptions: { noEmit: true }, files: ["checks.ts"] };
    writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config));
    const tsc = spawnSync(join(root, "node_modules/.bin/tsc"), { cwd: folder, encoding: "utf8" });
    if (tsc.status === 0) return [];
    const names = [...exported.keys()];
    const errors = `${tsc.stdout || tsc.error || tsc.stderr}`.trim().split(/\n(?=\S)/);
    return errors.map((error) => error.replace(/^checks\.ts\((\d+),\d+\): error \w+/, (_, line) => names[line - 1]));
  } finally {
    remove(folder);
  }
}
