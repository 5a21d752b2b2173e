// Bundles <relay-scope> to dist/web/embed/, as a classic script and as a module.
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { bundle, substitute } from "./standalone.js";
import { figureTarget } from "./targets.js";

const folder = "dist/web/embed";

/** In a page it does not run, but leaves its source on its script element: see web/embed/runtime.ts. */
function givingItsSource(worker: string): string {
  const inPage = 'document.currentScript.source = "(" + run + ")()"';
  return `(run => typeof document === "object" ? ${inPage} : run())(function () {\n${worker}});\n`;
}

/** `worker` has the WebAssembly inside it: unlike a fetch, a classic script may come from any origin without CORS. */
export async function buildElement(worker: string): Promise<void> {
  const styles = { contents: await bundle("web/embed/figure.css"), loader: "text" } as const;
  // The page's side never starts the runtime, and a bundler must not be sent looking for it.
  const noRuntime = substitute([[/\/wasm\/relayscope-\w+\.js$/, "web/embed/no-runtime.ts"]], {
    "embedded:styles": styles,
  });
  const [script, module] = await Promise.all([
    bundle("web/embed/script.ts", { ...figureTarget, plugins: [noRuntime] }),
    bundle("web/embed/module.ts", { ...figureTarget, plugins: [noRuntime], format: "esm" }),
  ]);
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${folder}/relay-scope.js`, script);
  writeFileSync(`${folder}/element.js`, module);
  writeFileSync(`${folder}/runtime.js`, givingItsSource(worker));
  cpSync("web/embed/public.d.ts", `${folder}/element.d.ts`);
}
