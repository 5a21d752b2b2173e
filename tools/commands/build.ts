// npm run build [-- --dev [--variant NAME]...]
import { parseArgs } from "node:util";
import { buildPage } from "../lib/page.js";
import { ToolError } from "../lib/process.js";
import { buildTypeScript } from "../lib/typescript.js";
import { buildWasm, variants } from "../lib/wasm.js";

export const buildOptions = {
  dev: { type: "boolean" },
  variant: { type: "string", multiple: true },
} as const;

export async function buildAll({ dev, variant }: { dev?: boolean; variant?: string[] }): Promise<void> {
  const chosen = variant ?? (dev ? ["relaxed"] : variants);
  const unknown = chosen.find((name) => !variants.includes(name));
  if (unknown) throw new ToolError(`There is no variant "${unknown}". Choose from ${variants.join(", ")}.`);
  await buildWasm(dev ? "dev" : "release", chosen);
  buildTypeScript({ checkTypes: !dev });
  if (!dev) await buildPage();
}

/** All but the C++, which alone is slow to build. */
export async function buildScripts(): Promise<void> {
  buildTypeScript({ checkTypes: false });
  await buildPage();
}

export async function main(args: string[]): Promise<void> {
  await buildAll(parseArgs({ args, options: buildOptions }).values);
}
