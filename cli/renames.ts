// The pairs of --rename. Each is for a file of values if one has its key, and else for a comparison.
import type { Model } from "relayscope";
import { findSpelling, parameterNames } from "../common/basics.js";
import { type Arguments, CommandError } from "./command.js";

const known = new WeakMap<Arguments, Renames>();

export class Renames {
  readonly #pairs = new Map<string, string>();
  readonly #used = new Set<string>();
  #comparesToo = false;

  private constructor(args: Arguments) {
    for (const text of args.all("rename")) {
      const [, key, name] = /^(.+)=(.*)$/s.exec(text) ?? [];
      if (key === undefined) throw new CommandError(`--rename takes KEY=PARAMETER or THEIRS=NODE, not "${text}"`);
      if ((this.#pairs.get(key) ?? name) !== name) throw new CommandError(`--rename gives ${key} two names`);
      this.#pairs.set(key, name);
    }
  }

  static of(args: Arguments): Renames {
    const renames = known.get(args) ?? new Renames(args);
    known.set(args, renames);
    return renames;
  }

  /** From now on, a pair that names no parameter is left for the comparison. */
  shareWithComparison(): void {
    this.#comparesToo = true;
  }

  forValuesOf(model: Model): Record<string, string> {
    const names = this.#comparesToo && this.#pairs.size > 0 ? parameterNames(model) : undefined;
    return this.#where((_, name) => !names || name === "" || findSpelling(name, names) !== undefined);
  }

  markUsed(keys: string[]): void {
    for (const key of keys) this.#used.add(key);
  }

  get used(): Record<string, string> {
    return this.#where((key) => this.#used.has(key));
  }

  get rest(): Record<string, string> {
    return this.#where((key) => !this.#used.has(key));
  }

  /** For when all files of values have been read. */
  checkAllUsed(): void {
    const [stray] = this.#comparesToo ? [] : Object.keys(this.rest);
    if (stray !== undefined) throw new CommandError(`--rename has ${stray}, but no file of values has such a tensor`);
  }

  #where(holds: (key: string, name: string) => boolean): Record<string, string> {
    return Object.fromEntries([...this.#pairs].filter(([key, name]) => holds(key, name)));
  }
}
