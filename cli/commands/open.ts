// relayscope open: serves the inspector to this machine, with a model or a link in it.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { dirname, resolve } from "node:path";
import { decodeLink, decodePage, encodeLink, filesOf, mapFiles, type Scene } from "relayscope";
import { decodeText } from "../../common/basics.js";
import { type Arguments, type Command, CommandError } from "../command.js";
import { blaming, reportWarning } from "../diagnostics.js";
import { readBytes } from "../files.js";
import { inspectorFile, usualPort } from "../inspector.js";
import { onnxruntimeWebFiles } from "../onnxruntime-web.js";
import { readScene, sceneOptions } from "../scene.js";
import { readSceneReference } from "../scene-files.js";
import { readSceneValues } from "../scene-values.js";
import { type Routes, serve } from "../server.js";
import { printJson, stdout } from "../terminal.js";

/** Windows starts a browser by a command line of at most 8,191 characters. */
const longestFragment = 8000;

export const command: Command = {
  name: "open",
  summary: "Serve the inspector on this machine, and open it in a browser",
  operands: { "[MODEL or LINK]": "A model's file, a link, or a file with a link or an exported page in it" },
  options: {
    ...sceneOptions,
    keep: { ...sceneOptions.keep, help: "Has no effect: the inspector keeps every node" },
    port: { value: "N", help: `By default ${usualPort}, or any free port if that is taken; 0 is any free port` },
    "no-browser": { help: "Only print the address" },
  },
  examples: [
    ["A model with its weights", "model.relay --params model.params"],
    ["A link from any copy of the inspector, with a file that it names", '"https://…#scene=1.…" --params model.params'],
  ],
  run,
};

/** A link fixes its run, so the other arguments can only supply the files that it names, and choose what to show. */
async function completeShared(args: Arguments, scene: Scene): Promise<Scene> {
  const supplying = ["params", "input", "reference", "other-params", "select", "keep"];
  const fixed = Object.keys(sceneOptions).find((option) => args.has(option) && !supplying.includes(option));
  if (fixed) throw new CommandError(`--${fixed} is for a model; a link has its own`);
  const { files, images } = await readSceneValues(args);
  if (args.has("reference")) files.push(...filesOf(await readSceneReference(args)));
  const wanted = new Set(filesOf(scene).map(({ sha256 }) => sha256));
  const stray = files.find(({ sha256 }) => !wanted.has(sha256))?.name ?? images.at(0)?.file;
  if (stray) throw new CommandError(`${stray} is not one of the link's files: none of them has its SHA-256`);
  const supplied = new Map(files.map(({ sha256, bytes }) => [sha256, bytes]));
  const complete = await mapFiles(scene, (file) => ({ ...file, bytes: file.bytes ?? supplied.get(file.sha256) }));
  return { ...complete, selection: args.text("select") ?? scene.selection };
}

async function readOperand(args: Arguments): Promise<Scene> {
  const [operand] = args.operands;
  if (/^\W?(https?|file):\/\/|(#|%23)scene(=|%3D)/i.test(operand))
    return completeShared(args, await decodeLink(operand));
  const bytes = await readBytes(operand);
  const head = decodeText(bytes.subarray(0, 2048));
  const decode = /^<!doctype html/i.test(head) ? decodePage : /^\s*\S*#scene=/.test(head) ? decodeLink : undefined;
  if (!decode) return readScene(args, bytes);
  return completeShared(args, await blaming(operand, () => decode(decodeText(bytes))));
}

/** The fragment that opens the scene. What does not fit in it is served, at paths that other users cannot guess. */
async function publish(scene: Scene, routes: Routes): Promise<string> {
  const size = filesOf(scene).reduce((sum, { bytes }) => sum + (bytes?.length ?? 0), 0);
  const whole = size < 4 * longestFragment ? await encodeLink(scene) : undefined;
  if (whole && whole.length <= longestFragment) return whole;
  const token = randomUUID();
  const served = await mapFiles(scene, ({ bytes, ...file }) => {
    if (!bytes) return file;
    const url = `served/${token}/${file.sha256}`;
    routes.set(`/${url}`, bytes);
    return { ...file, url };
  });
  routes.set(`/served/${token}/scene`, Buffer.from(await encodeLink(served)));
  return `#served=${token}`;
}

async function listen(port: number | undefined, extra: Routes): Promise<string> {
  const folder = dirname(inspectorFile("index.html"));
  try {
    return await serve(folder, port ?? usualPort, { extra });
  } catch (error) {
    if (port === undefined) return serve(folder, 0, { extra });
    throw new CommandError(`cannot listen on port ${port} (${(error as Error).message}); choose another with --port`);
  }
}

/** The URL is all of our own making, and has nothing in it that `cmd` would read. */
function startBrowser(url: string): void {
  const openers: Partial<Record<NodeJS.Platform, string[]>> = { darwin: ["open"], win32: ["cmd", "/c", "start", ""] };
  const [program, ...args] = openers[process.platform] ?? ["xdg-open"];
  spawn(program, [...args, url], { stdio: "ignore", detached: true })
    .on("error", () => reportWarning("no browser could be started; open the address in one"))
    .unref();
}

async function run(args: Arguments): Promise<void> {
  const port = args.wholeNumber("port");
  if (port !== undefined && port > 65535) throw new CommandError(`--port takes a number up to 65535, not ${port}`);
  const idle = args.operands.length === 0 && args.anyOf(sceneOptions);
  if (idle) throw new CommandError(`--${idle} needs a MODEL; see \`relayscope open --help\``);
  // The project's own release comes first, since that is the one whose faults matter.
  const onnxruntime = await onnxruntimeWebFiles([resolve("package.json"), import.meta.url], readBytes);
  const routes: Routes = new Map([...onnxruntime].map(([name, path]) => [`/${name}`, path]));
  const fragment = args.operands.length > 0 ? await publish(await readOperand(args), routes) : "";
  const url = (await listen(port, routes)) + fragment;
  if (args.has("json")) printJson({ url });
  else stdout.print([`Relayscope is at ${url} (Ctrl+C stops it)`]);
  if (!args.has("no-browser")) startBrowser(url);
}
