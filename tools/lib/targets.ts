// The syntax and the style prefixes that esbuild writes for browsers.
import type { BuildOptions } from "esbuild";
import { oldest } from "../../web/startup/browsers.js";

export const pageTarget = {
  // For common/ too, which would otherwise get the library's entry point for Node.
  tsconfig: "web/tsconfig.json",
  target: ["es2022", ...Object.entries(oldest).map(([browser, version]) => browser + version)],
} satisfies BuildOptions;

/** A figure's script holds its own message for old browsers, so it must parse in any that has custom elements. */
export const figureTarget = {
  target: "es2017",
  supported: { "import-meta": true },
  // esbuild warns of each BigInt literal that it turns into a call.
  logOverride: { bigint: "silent" },
} satisfies BuildOptions;

/** For the script that shows the inspector's message. Even Internet Explorer 11 has `const` and `let`. */
export const startupTarget = { target: "es5", supported: { "const-and-let": true } } satisfies BuildOptions;
