// relayscope link: prints a URL that holds a run.
import { encodeLink, filesByName, linkWarnings, withSmallFiles } from "relayscope";
import type { Arguments, Command } from "../command.js";
import { reportWarning } from "../diagnostics.js";
import { checkWritable, readBytes, writeWhole } from "../files.js";
import { usualPort } from "../inspector.js";
import { listSome, modelOperand } from "../model.js";
import { readCarried, readScene, sceneOptions, withFingerprint } from "../scene.js";
import { stderr, stdout } from "../terminal.js";

export const linkCommand: Command = {
  name: "link",
  summary: "Print a link that opens this run in the inspector, and checks that it reproduces",
  operands: modelOperand,
  options: {
    ...sceneOptions,
    base: { value: "URL", help: "The address of a copy of the inspector; by default that of `relayscope open`" },
    out: { value: "FILE", help: "Write the link to a file too, for one that is too long for a command line" },
    json: { help: "Print JSON, with the link's warnings and the files that it only names" },
  },
  examples: [
    ["A question about one node", 'model.relay --fill 0 --select %3 --note "Why is this all zeros?"'],
    ["For a copy of the inspector that you host", "model.onnx --fill 0 --base https://example.org/relayscope/"],
  ],
  run,
};

async function run(args: Arguments): Promise<void> {
  const source = await readBytes(args.operands[0]);
  const { scene, paths } = await readScene(args, source);
  const out = args.text("out");
  if (out !== undefined) checkWritable(out, paths);
  const shared = await withSmallFiles(await withFingerprint(args, scene, source), readCarried);
  const url = await encodeLink(shared, { base: args.text("base") ?? `http://127.0.0.1:${usualPort}/` });
  const [warnings, needs] = [linkWarnings(url), filesByName(shared)];
  if (out !== undefined) writeWhole(out, Buffer.from(`${url}\n`));

  warnings.forEach(reportWarning);
  if (needs.length > 0) reportWarning(`too large for the link, and so only named in it: ${listSome(needs)}`);
  if (warnings.length + needs.length > 0) stderr.print(["`relayscope html` writes one file that holds everything."]);
  stdout.print(args.has("json") ? JSON.stringify({ url, warnings, needs }, null, 2).split("\n") : [url]);
}
