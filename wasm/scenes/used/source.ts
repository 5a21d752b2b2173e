// Cuts the module that is run out of a log, or whatever else surrounds it.

import { RelayScopeError } from "../../api/errors.js";
import { textOf } from "../../api/files/decode.js";
import { baseName } from "../../api/files/endings.js";
import { listModules, load } from "../../api/load.js";
import type { Scene } from "../../api/scene.js";
import type { LoadOptions } from "../../api/types.js";
import { counted } from "../../api/words.js";
import { type Sifting, withPart } from "./sifting.js";

type Source = Pick<Scene, "model" | "module">;

/** Comments beside a module are its author's words about it. */
const isOnlyComments = (text: string) => text.replace(/\/\/.*|\/\*.*?(\*\/|$)|^\s*#\[version.*/gm, "").trim() === "";

/** The program with its nodes' names, or why there is none. */
async function readingOf(text: string, options: LoadOptions): Promise<string> {
  try {
    const model = await load(new TextEncoder().encode(text), options);
    const reading = JSON.stringify([model.toText(), model.nodes.map(({ name }) => name)]);
    model.dispose();
    return reading;
  } catch (error) {
    if (!(error instanceof RelayScopeError) || error.code === "memory") throw error;
    return error.reason.replace(/\bline \d+/g, "line");
  }
}

/** Nothing if the text stays whole. */
async function cutModule(text: string, { module, tvm }: Pick<Scene, "module" | "tvm">, sifting: Sifting) {
  const modules = await listModules(new TextEncoder().encode(text)).catch(() => []);
  const chosen = modules[module ?? 0];
  if (!chosen) return undefined;
  const lines = text.split(/\r\n?|\n/);
  const [before, after] = [lines.slice(0, chosen.firstLine - 1), lines.slice(chosen.lastLine)];
  if (isOnlyComments([...before, ...after].join("\n"))) return undefined;
  const cut = `${lines.slice(chosen.firstLine - 1, chosen.lastLine).join("\n")}\n`;
  // A damaged text is mended as a whole, and a piece of it may be mended otherwise.
  if ((await readingOf(cut, { tvm })) !== (await readingOf(text, { module, tvm }))) {
    sifting.warnings.push("the whole text goes in, since its module reads differently without the lines around it");
    return undefined;
  }
  const others = modules.length > 1 ? `, with ${counted(modules.length - 1, "other module")}` : "";
  sifting.leave(`the text outside lines ${chosen.firstLine} to ${chosen.lastLine}${others}`, "it is not run");
  return cut;
}

export async function usedSource(side: Source & Pick<Scene, "tvm">, sifting: Sifting): Promise<Source> {
  const { model, module } = side;
  // The command takes a long text as a file.
  const bytes = typeof model === "string" || /\.onnx$/i.test(model.name) ? undefined : await sifting.read(model);
  const text = typeof model === "string" ? model : bytes && textOf(bytes);
  const cut = text === undefined ? undefined : await cutModule(text, side, sifting);
  if (typeof model === "string") return cut === undefined ? { model, module } : { model: cut, module: undefined };
  const file = { ...model, name: baseName(model.name) };
  return { model: cut === undefined ? file : await withPart(file, new TextEncoder().encode(cut)), module };
}
