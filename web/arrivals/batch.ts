// Files that arrive together, while it is worked out what to do with them.
import type { Scene, SceneFile } from "relayscope";
import { listSome } from "../../common/basics.js";
import { type Arrival, baseName, readText } from "../logic/files.js";
import type { Store } from "../logic/store.js";
import type { Calls } from "../worker/session.js";
import type { SceneRequest } from "./calls.js";

export interface Request {
  arrivals: Arrival[];
  /** `reference` is the Compare tab. */
  target: "page" | "reference";
  /** Whether to use the files even though the scene is waiting for others. */
  insists?: boolean;
  /** The missing file that the user picked them as. */
  chosenFor?: SceneFile;
}

/** A question for the user, each of whose answers is another request. */
export interface Offer {
  text: string;
  answers: { label: string; request: Request }[];
}

/** What a request comes to. Nothing has changed until it is applied. */
export interface Plan {
  apply?(): void;
  /** Whether it takes the place of what is on show, and does not just add to it. */
  takesOver?: boolean;
  offer?: Offer;
}

/** A request that is made again, as the answer to an offer, need not hash its files again. */
const hashed = new WeakMap<Blob, Promise<SceneFile>>();

export class Batch {
  /** By reason. */
  private readonly refused = new Map<string, string[]>();

  constructor(
    readonly store: Store,
    readonly signal: AbortSignal,
  ) {}

  /** A line for each reason, or nothing if every file is used. */
  get refusals(): string | undefined {
    const line = ([reason, [first, ...others]]: [string, string[]]) => {
      const refusal = `${first} is not used: ${reason.replace(/\.$/, "")}.`;
      return others.length > 0 ? `${refusal} The same goes for ${listSome(others, 12)}.` : refusal;
    };
    return [...this.refused].map(line).join("\n") || undefined;
  }

  refuse({ name }: { name: string }, reason: string): void {
    this.refused.set(reason, [...(this.refused.get(reason) ?? []), name]);
  }

  /** Puts it in the cache, not in the scene. */
  async cache({ name: path, contents, url }: Arrival, name = path): Promise<SceneFile> {
    this.signal.throwIfAborted();
    const file = hashed.get(contents) ?? this.store.addFile(name, contents);
    hashed.set(contents, file);
    const known = await file.catch(({ message }: Error) => {
      throw new Error(`${path} could not be read: ${message}`);
    });
    return { ...known, name, ...(url && { url }) };
  }

  /** One at a time, so that only one is in memory and the batch can be cancelled between them. */
  async cacheAll(arrivals: Arrival[], nameOf = ({ name }: Arrival) => name): Promise<SceneFile[]> {
    const files: SceneFile[] = [];
    for (const arrival of arrivals) files.push(await this.cache(arrival, nameOf(arrival)));
    return files;
  }

  async model(arrival: Arrival): Promise<Scene["model"]> {
    return (await readText(arrival)) ?? this.cache(arrival, baseName(arrival.name));
  }

  /** Asks a second time if the worker was ended meanwhile, as it is when a run is cancelled. */
  ask<Name extends keyof Calls>(name: Name, input: Parameters<Calls[Name]>[0]) {
    const call = () => this.store.engine.call(name, input);
    return call().catch(call);
  }

  /** For a call to the worker about that scene. */
  about(scene: Scene): SceneRequest {
    this.signal.throwIfAborted();
    return this.store.files.about(scene);
  }
}
