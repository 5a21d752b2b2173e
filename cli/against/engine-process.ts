// The process that holds onnxruntime, so that a crash or a hang there does not end the command.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type EngineJob, type EngineResult, type OtherEngine, onnxruntimeEngine } from "relayscope";
import { decodeText, messageOf } from "../../common/basics.js";
import { readBytes } from "../files.js";
import type { Reply, Request, Requests } from "./messages.js";
import { devicesIn } from "./profile.js";

let run: OtherEngine["run"];
const externalData = new Map<string, Uint8Array>();

async function start({ path, options, scratch }: Requests["start"]["argument"]): Promise<Requests["start"]["reply"]> {
  const loaded = await import(pathToFileURL(path).href);
  const ort = loaded.default?.InferenceSession ? loaded.default : loaded;
  const { run: runPlainly, ...description } = onnxruntimeEngine(ort, options);
  let runs = 0;
  async function runProfiled(job: EngineJob): Promise<EngineResult> {
    const prefix = `${process.pid}-${runs++}-profile`;
    const session = { enableProfiling: true, profileFilePrefix: join(scratch, prefix) };
    const result = await onnxruntimeEngine(ort, { ...options, session }).run(job);
    const file = readdirSync(scratch).find((name) => name.startsWith(prefix));
    return { ...result, devices: file && devicesIn(decodeText(await readBytes(join(scratch, file)))) };
  }
  run = description.device === undefined ? runPlainly : runProfiled;
  return description;
}

async function answer({ kind, argument }: Request): Promise<unknown> {
  if (kind === "start") return start(argument);
  if (kind === "piece") {
    const file = externalData.get(argument.name) ?? new Uint8Array(argument.size);
    externalData.set(argument.name, file);
    file.set(argument.bytes, argument.offset);
    return null;
  }
  const job = { ...argument, externalData: Object.fromEntries(externalData) };
  externalData.clear();
  // A message's arrays are views of one buffer, and onnxruntime-web reads some from their buffer's start.
  const inputs = Object.entries(job.inputs).map(([name, tensor]) => [name, { ...tensor, data: tensor.data.slice() }]);
  return run({ ...job, inputs: Object.fromEntries(inputs) });
}

const send = (reply: Reply) => process.send?.(reply);
process.on("message", (request: Request) =>
  answer(request).then(
    (value) => send({ value }),
    (error) => send({ error: messageOf(error) }),
  ),
);
process.on("disconnect", () => process.exit());
