// The only code that writes files. It leaves a file as it was, or whole, and never replaces one that was read.
import { randomUUID } from "node:crypto";
import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
} from "node:fs";
import { chmod, chown, mkdir, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { CommandError } from "./command.js";
import { type Contents, checkEnding } from "./endings.js";
import { recordUse, useOf } from "./file-uses.js";
import { causeOf } from "./files.js";

type Bytes = Uint8Array | Iterable<Uint8Array>;
/** A file's bytes, or a folder's files by their paths in it. */
type Data = Bytes | Record<string, Bytes>;

const interruptions = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** Where writing to `path` leads, through symbolic links, whether a file is there yet or not. */
function destinationOf(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })) return realpathSync.native(path);
  const folder = realpathSync.native(dirname(path));
  const named = join(folder, basename(path));
  if (!lstatSync(named, { throwIfNoEntry: false })?.isSymbolicLink()) return named;
  const target = readlinkSync(named);
  // Not `join`, which would take ".." before it has followed a link.
  return destinationOf(isAbsolute(target) ? target : folder + sep + target);
}

const destinations = new Set<string>();

/** A file or folder to be written. Make it as soon as the inputs are read, so that it fails before a long run. */
export class Output {
  readonly destination: string;

  constructor(
    readonly path: string,
    readonly contents: Contents,
  ) {
    this.check();
    this.destination = destinationOf(path);
    if (destinations.has(this.destination)) throw new CommandError(`${path} is to be written twice`);
    destinations.add(this.destination);
    checkEnding(path, contents);
  }

  /** Fails if it cannot be written as things are now. Gives the status of what it would replace. */
  check(): Stats | undefined {
    try {
      const destination = destinationOf(this.path);
      const old = statSync(destination, { throwIfNoEntry: false });
      if (this.contents !== "a folder" && [sep, "/"].some((end) => this.path.endsWith(end))) {
        throw new Error("it names a folder");
      }
      if (old) this.#checkReplaceable(destination, old);
      accessSync(dirname(destination), constants.W_OK);
      return old;
    } catch (error) {
      throw this.failure(error);
    }
  }

  #checkReplaceable(destination: string, old: Stats): void {
    const use = useOf(destination);
    if (use) {
      const role = use.kind === "read" ? "an input" : "an output";
      throw new Error(`it is also ${role}${use.name === this.path ? "" : ` (${use.name})`}`);
    }
    if (this.contents === "a folder") {
      if (!old.isDirectory() || readdirSync(destination).length > 0)
        throw new Error("it is there already, and is not an empty folder");
    } else if (!old.isFile()) throw new Error("it is not a regular file");
    // Renaming would replace it all the same, and the system refuses root nothing.
    if ((old.mode & 0o222) === 0) throw new Error("it is read-only");
    accessSync(destination, constants.W_OK);
  }

  failure(error: unknown): CommandError {
    return error instanceof CommandError
      ? error
      : new CommandError(`cannot write ${this.path}: ${causeOf(error, this.path)}`, "file");
  }

  write(data: Data): Promise<void> {
    return writeTogether([[this, data]]);
  }
}

async function inheritAccess(path: string, { uid, gid, mode }: Stats): Promise<void> {
  // Only root may give a file away, but its owner may choose among their own groups.
  await chown(path, uid, gid)
    .catch(() => chown(path, -1, gid))
    .catch(() => undefined);
  await chmod(path, mode & 0o7777).catch((error: NodeJS.ErrnoException) => {
    // A file system without modes, such as FAT.
    if (!["EPERM", "ENOTSUP", "ENOSYS"].includes(error.code ?? "")) throw error;
  });
}

async function writeDraft(draft: string, data: Data, old: Stats | undefined, signal: AbortSignal): Promise<void> {
  // Until it has the old file's mode, nobody else may read it.
  const mode = old ? 0o700 : undefined;
  const options = { flag: "wx", flush: true, signal };
  if (Symbol.iterator in data) await writeFile(draft, data, { ...options, mode });
  else {
    await mkdir(draft, { mode });
    for (const [name, bytes] of Object.entries(data)) {
      await mkdir(dirname(join(draft, name)), { recursive: true });
      await writeFile(join(draft, name), bytes, options);
    }
  }
  if (old) await inheritAccess(draft, old);
}

/** Holds back a signal that would end the process, until `body` has stopped and cleared up. */
export async function deferringSignals<Result>(body: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const controller = new AbortController();
  const interrupt = (name: NodeJS.Signals) => controller.abort(name);
  for (const name of interruptions) process.on(name, interrupt);
  try {
    return await body(controller.signal);
  } finally {
    for (const name of interruptions) process.off(name, interrupt);
    if (controller.signal.aborted) process.kill(process.pid, controller.signal.reason);
  }
}

const draftIn = (folder: string) => join(folder, `.relayscope-${randomUUID()}`);

/** Each is drafted beside its place, and none is renamed into place until all are whole. */
export function writeTogether(files: (readonly [Output, Data])[]): Promise<void> {
  const drafts = files.map(([output, data]) => ({
    output,
    data,
    draft: draftIn(dirname(output.destination)),
  }));
  return deferringSignals(async (signal) => {
    let current = drafts[0];
    try {
      for (current of drafts) await writeDraft(current.draft, current.data, current.output.check(), signal);
      signal.throwIfAborted();
      for (current of drafts) {
        // Where case is ignored, two new names turn out to be one file only now.
        current.output.check();
        renameSync(current.draft, current.output.destination);
        recordUse(current.output.destination, "written", current.output.path);
      }
    } catch (error) {
      for (const { draft } of drafts) if (existsSync(draft)) rmSync(draft, { recursive: true });
      throw current.output.failure(error);
    }
  });
}

/** Changes when a file is replaced or edited. */
function stampOf(path: string): string | undefined {
  const status = lstatSync(path, { throwIfNoEntry: false });
  return status && `${status.ino}:${status.size}:${status.mtimeMs}`;
}

/** A new folder that is written again and again. What others put or change in it meanwhile is never replaced. */
export class RevisedFolder {
  readonly #output: Output;
  /** The files as they were last written, by their paths in the folder. */
  #stamps: Map<string, string | undefined> | undefined;

  constructor(path: string) {
    this.#output = new Output(path, "a folder");
  }

  get names(): string[] {
    return [...(this.#stamps?.keys() ?? [])];
  }

  async write(files: Record<string, Bytes>): Promise<void> {
    const { destination } = this.#output;
    const names = Object.keys(files);
    if (this.#stamps) {
      const draft = draftIn(dirname(destination));
      await deferringSignals(async (signal) => {
        try {
          await writeDraft(draft, files, undefined, signal);
          this.#replaceFrom(draft, names);
        } catch (error) {
          throw this.#output.failure(error);
        } finally {
          rmSync(draft, { recursive: true, force: true });
        }
      });
    } else await this.#output.write(files);
    this.#stamps = new Map(names.map((name) => [name, stampOf(join(destination, name))]));
  }

  /** In one turn of the event loop, so that no signal comes between two files. */
  #replaceFrom(draft: string, names: string[]): void {
    const placeOf = (name: string) => join(this.#output.destination, name);
    const touched = [...new Set([...this.names, ...names])];
    const foreign = touched.find((name) => ![undefined, this.#stamps?.get(name)].includes(stampOf(placeOf(name))));
    if (foreign) throw new Error(`something else has written ${foreign} in it`);
    for (const name of touched) {
      mkdirSync(dirname(placeOf(name)), { recursive: true });
      if (names.includes(name)) renameSync(join(draft, name), placeOf(name));
      else rmSync(placeOf(name), { force: true });
    }
  }
}

/** A private folder among the system's temporary files, for other programs to use. */
export class Scratch {
  readonly path = mkdtempSync(join(tmpdir(), "relayscope-"));

  /** Gives the path of a new folder in it. */
  async write(name: string, files: Record<string, Bytes>, signal: AbortSignal): Promise<string> {
    const folder = join(this.path, name);
    await writeDraft(folder, files, undefined, signal).catch((error) => {
      throw new CommandError(`cannot write ${folder}: ${causeOf(error, folder)}`, "file");
    });
    return folder;
  }

  remove(): void {
    rmSync(this.path, { recursive: true, force: true, maxRetries: 3 });
  }
}
