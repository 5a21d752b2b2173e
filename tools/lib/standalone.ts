// Builds the inspector as one HTML file with an empty place for a scene, which `encodePage` fills.
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { deflateSync } from "node:zlib";
import { type BuildOptions, build, type OnLoadResult, type Plugin } from "esbuild";
import { pageTarget, startupTarget } from "./targets.js";

/** The build that runs everywhere. A quick development build may have only another. */
function chooseBuild(): string {
  const builds = ["strict", "relaxed"].map((variant) => `dist/wasm/relayscope-${variant}`);
  return builds.find((path) => existsSync(`${path}.wasm`)) ?? "dist/wasm/relayscope-threads";
}

/** Redirects imports that match to other files, and supplies the `embedded:` modules. */
export function substitute(redirects: [RegExp, string][], embedded: Record<string, OnLoadResult>): Plugin {
  return {
    name: "standalone",
    setup({ onResolve, onLoad }) {
      for (const [filter, path] of redirects) onResolve({ filter }, () => ({ path: resolve(path) }));
      onResolve({ filter: /^embedded:/ }, ({ path }) => ({ path, namespace: "embedded" }));
      onLoad({ filter: /./, namespace: "embedded" }, ({ path }) => embedded[path]);
    },
  };
}

export async function bundle(entry: string, options: BuildOptions = {}): Promise<string> {
  const common = { bundle: true, minify: true, format: "iife", ...pageTarget } as const;
  return (await build({ entryPoints: [entry], ...common, ...options, write: false })).outputFiles[0].text;
}

/** One classic script, with the WebAssembly inside it. */
export function bundleWorker(): Promise<string> {
  const runtime = chooseBuild();
  const plugin = substitute([[/\/wasm\/relayscope-\w+\.js$/, "web/share/standalone/glue.ts"]], {
    "embedded:glue": { contents: readFileSync(`${runtime}.js`), loader: "js" },
    "embedded:wasm": { contents: deflateSync(readFileSync(`${runtime}.wasm`)), loader: "binary" },
  });
  // The glue imports these only in Node.
  const external = ["module", "node:*", "fs", "path", "url", "crypto"];
  return bundle("web/worker/main.ts", { plugins: [plugin], external, define: { "import.meta.url": '"file:///"' } });
}

export const bundleStartup = (): Promise<string> => bundle("web/startup/page.ts", startupTarget);

const sourceOf = (script: string) => `'sha256-${createHash("sha256").update(script).digest("base64")}'`;

export async function standalonePage(worker: string): Promise<string> {
  const plugin = substitute([[/^\.\.?\/(\.\.\/)*runtime\.js$/, "web/share/standalone/runtime.ts"]], {
    "embedded:worker": { contents: worker, loader: "text" },
  });
  const bundled = await bundle("web/main.tsx", { plugins: [plugin], external: ["../wasm/relayscope-*"] });
  // esbuild escapes "</script", but a comment's opening would mislead the HTML parser too.
  const script = bundled.replaceAll("<!--", "\\x3C!--");
  const startup = await bundleStartup();
  const policy = [
    "default-src 'none'",
    `script-src ${sourceOf(startup)} ${sourceOf(script)} 'wasm-unsafe-eval'`,
    "worker-src blob:",
    "style-src 'unsafe-inline'",
    "img-src data: blob:",
    "connect-src https: http:",
    "base-uri 'none'",
  ];
  const licences = ["NOTICE", "LICENSE"].map((name) => readFileSync(name, "utf8").replaceAll("<", "&lt;"));
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<title>Relayscope</title>
<link rel="icon" href="data:image/svg+xml;base64,${readFileSync("web/public/icon.svg", "base64")}">
<style>${await bundle("web/styles/index.css")}</style>
<script type="text/plain">${licences.join("\n")}</script>
<script>${startup}</script>
<script type="module">${script}</script>
<script type="text/plain" id="relayscope-scene"></script>
</head>
<body><noscript>Relayscope runs models in this page, and needs JavaScript to do so.</noscript></body>
</html>
`;
}
