// An engine in a process of its own, which is started again after it has failed.
import { type ChildProcess, fork } from "node:child_process";
import type { EngineJob, EngineResult, OtherEngine } from "relayscope";
import { messageOf } from "../../common/basics.js";
import { CommandError } from "../command.js";
import { Scratch } from "../writing.js";
import type { Reply, Requests, Setup } from "./messages.js";
import { Tail } from "./tail.js";

const PIECE_BYTES = 2 ** 26;

interface Running {
  child: ChildProcess;
  /** Resolves to how it ended. */
  ended: Promise<string>;
  /** Takes the next reply, or the news of its end. */
  settle?: (reply: Reply) => void;
  end?: string;
}

function launch(): Running {
  const child = fork(new URL("./engine-process.js", import.meta.url), {
    serialization: "advanced",
    stdio: ["ignore", "ignore", "pipe", "ipc"],
    execArgv: [],
  });
  const printed = new Tail(child.stderr);
  const ended = new Promise<string>((resolve) => {
    child.on("error", ({ message }) => resolve(`its process failed: ${message}`));
    child.on("close", (status, signal) => {
      const how = signal ? `it crashed with ${signal}` : `it ended with status ${status}`;
      resolve([how, ...printed.lines].join("\n"));
    });
  });
  const running: Running = { child, ended };
  child.on("message", (reply: Reply) => running.settle?.(reply));
  ended.then((error) => {
    running.end = error;
    running.settle?.({ error });
  });
  return running;
}

export class ChildEngine {
  #running: Running | undefined;
  readonly #scratch = new Scratch();

  constructor(
    private readonly setup: Setup,
    private readonly seconds: number,
  ) {}

  async start(): Promise<OtherEngine> {
    try {
      return { ...(await this.#launch()), run: (job) => this.#run(job) };
    } catch (error) {
      throw new CommandError(`cannot load ${this.setup.path}: ${messageOf(error)}`, "engine");
    }
  }

  async stop(): Promise<void> {
    await this.#kill();
    this.#scratch.remove();
  }

  #launch() {
    this.#running = launch();
    return this.#request("start", { ...this.setup, scratch: this.#scratch.path });
  }

  async #kill(): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    running?.child.kill("SIGKILL");
    await running?.ended;
  }

  async #run({ model, inputs, externalData, signal }: EngineJob): Promise<EngineResult> {
    const kill = () => this.#running?.child.kill("SIGKILL");
    let isLate = false;
    let timer: NodeJS.Timeout | undefined;
    signal?.addEventListener("abort", kill);
    try {
      if (!this.#running) await this.#launch();
      for (const [name, file] of Object.entries(externalData)) {
        for (let offset = 0; offset < file.length; offset += PIECE_BYTES) {
          await this.#request("piece", {
            name,
            size: file.length,
            offset,
            bytes: file.subarray(offset, offset + PIECE_BYTES),
          });
        }
      }
      timer = setTimeout(() => {
        isLate = true;
        kill();
      }, 1000 * this.seconds);
      return await this.#request("run", { model, inputs });
    } catch (error) {
      // An engine that has failed may be in any state.
      await this.#kill();
      throw isLate ? new Error(`it did not end within ${this.seconds} s`) : error;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", kill);
    }
  }

  async #request<Kind extends keyof Requests>(kind: Kind, argument: Requests[Kind]["argument"]) {
    const running = this.#running as Running;
    if (running.end !== undefined) throw new Error(running.end);
    const reply = await new Promise<Reply>((resolve) => {
      running.settle = resolve;
      // If the channel is closed, how the process ended says more.
      running.child.send({ kind, argument }, () => {});
    });
    if ("error" in reply) throw new Error(reply.error);
    return reply.value as Requests[Kind]["reply"];
  }
}
