// Work on files that may take a while, which the page shows and the user can cancel.
import { computed, type Signal, signal } from "@preact/signals";
import type { FileCache } from "../logic/file-cache.js";

/** In bytes. There is a total only if every server states its file's length. */
interface Download {
  received: number;
  total?: number;
}

export class Job {
  /** The names of its files. */
  readonly what: Signal<string>;
  /** Nothing while it reads what is already here. */
  readonly progress = signal<Download | undefined>(undefined);
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;

  /** `awaited` is the SHA-256 of the missing file that it is for. */
  constructor(
    what: string,
    readonly awaited?: string,
  ) {
    this.what = signal(what);
  }

  cancel(): void {
    this.controller.abort(new Error(`Fetching ${this.what.value} was cancelled.`));
  }

  async download(cache: FileCache, urls: string[], agreed: boolean): Promise<Blob[]> {
    const parts: Download[] = urls.map(() => ({ received: 0 }));
    const sum = (key: keyof Download) => parts.reduce((all, part) => all + (part[key] ?? Number.NaN), 0);
    const report = () => {
      this.progress.value = { received: sum("received"), total: sum("total") || undefined };
    };
    const fetchOne = (url: string, index: number) =>
      cache.download(url, {
        agreed,
        signal: this.signal,
        onProgress(received, total) {
          parts[index] = { received, total };
          report();
        },
      });
    report();
    const contents = await Promise.all(urls.map(fetchOne));
    this.progress.value = undefined;
    return contents;
  }
}

export class Jobs {
  /** In the order in which they began. */
  readonly all = signal<Job[]>([]);
  /** Whether files are being read, as opposed to downloaded. */
  readonly isReading = computed(() => this.all.value.some((job) => !job.progress.value));

  /** Rejects as soon as the job is cancelled, even in a step that cannot be interrupted. */
  async run<T>(job: Job, work: () => Promise<T>): Promise<T> {
    const { signal } = job;
    const cancelled = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    this.all.value = [...this.all.value, job];
    try {
      return await Promise.race([work(), cancelled]);
    } finally {
      // If one of its downloads failed, the others are of no use.
      job.cancel();
      this.all.value = this.all.value.filter((other) => other !== job);
    }
  }
}
