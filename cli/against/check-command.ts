// The user's command as the check of a reduction.
import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { join } from "node:path";
import { CommandError } from "../command.js";
import { causeOf } from "../files.js";
import { shellWords } from "./shell-words.js";
import { Tail } from "./tail.js";

const PLACEHOLDER = /\{(model|folder)\}/g;
const PASSED = "exits with status 0";
const isWindows = process.platform === "win32";

/** With all that it has started. */
function killTree({ pid }: ChildProcess): void {
  if (pid === undefined) return;
  if (isWindows) {
    spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"]);
    return;
  }
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // Nothing of it is left.
  }
}

/** Tells whether either stream held the text, however it was cut into chunks. */
function watchFor(text: string, { stdout, stderr }: ChildProcess): () => boolean {
  let isFound = text === "";
  for (const stream of [stdout, stderr]) {
    let last = "";
    stream?.on("data", (chunk: string) => {
      isFound ||= (last + chunk).includes(text);
      last = (last + chunk).slice(-text.length);
    });
  }
  return () => isFound;
}

export class CheckCommand {
  readonly #words: string[];
  /** How it ends on the whole model. */
  #ending: string | undefined;
  /** That, with the last that it printed for a candidate that failed. */
  failure: string | null = null;

  /** A candidate fails only if the command also prints `match`. */
  constructor(
    command: string,
    private readonly match: string,
    private readonly seconds: number,
  ) {
    const words = shellWords(command);
    this.#words = words.some((word) => word.search(PLACEHOLDER) >= 0) ? words : [...words, "{model}"];
  }

  /** The first folder must hold the whole model. */
  async failsOn(folder: string, signal: AbortSignal): Promise<boolean> {
    const { ending, matches, lines } = await this.#run(folder, signal);
    if (signal.aborted) return false;
    if (this.#ending === undefined && (ending === PASSED || !matches)) {
      const how = ending === PASSED ? ending : `${ending}, but does not print "${this.match}"`;
      throw new CommandError([`there is nothing to reduce: on the whole model, the check ${how}`, ...lines].join("\n"));
    }
    this.#ending ??= ending;
    if (ending !== this.#ending || !matches) return false;
    this.failure = [`The check ${ending}.`, ...lines].join("\n");
    return true;
  }

  async #run(folder: string, signal: AbortSignal) {
    const paths: Record<string, string> = { folder, model: join(folder, "model.onnx") };
    const [program, ...args] = this.#words.map((word) => word.replace(PLACEHOLDER, (_, name) => paths[name]));
    // In a group of its own, Ctrl-C does not reach it, and so cannot look like a failure.
    const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"], detached: !isWindows });
    const printed = new Tail(child.stdout, child.stderr);
    const isFound = watchFor(this.match, child);
    let isLate = false;
    const kill = () => killTree(child);
    const timer = setTimeout(() => {
      isLate = child.exitCode === null && child.signalCode === null;
      kill();
      // Something that has left its group may still hold the pipes.
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
    }, 1000 * this.seconds);
    signal.addEventListener("abort", kill);
    if (signal.aborted) kill();
    try {
      const ending = await new Promise<string>((resolve, reject) => {
        child.on("error", (error) =>
          reject(new CommandError(`cannot run ${program}: ${causeOf(error, program)}`, "file")),
        );
        if (!isWindows) child.on("exit", kill);
        child.on("close", (status, name) => resolve(name ? `is ended by ${name}` : `exits with status ${status}`));
      });
      return {
        ending: isLate ? `does not end within ${this.seconds} s` : ending,
        matches: isFound(),
        lines: printed.lines,
      };
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", kill);
    }
  }
}
