// The end of what another process has printed.
import type { Readable } from "node:stream";

const MOST_CHARACTERS = 2000;
const MOST_LINES = 8;

export class Tail {
  #text = "";

  constructor(...streams: (Readable | null)[]) {
    for (const stream of streams) {
      stream?.setEncoding("utf8").on("data", (text: string) => {
        this.#text = (this.#text + text).slice(-MOST_CHARACTERS);
      });
    }
  }

  get lines(): string[] {
    return this.#text.split(/\r?\n/).filter(Boolean).slice(-MOST_LINES);
  }
}
