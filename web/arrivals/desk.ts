// Takes in files, which may take a while. What is ready only after the user has moved on is offered, and not applied.
import { batch as atOnce, computed, type Signal, signal } from "@preact/signals";
import type { Scene, SceneFile } from "relayscope";
import type { Arrival } from "../logic/files.js";
import type { InputRequest, Store } from "../logic/store.js";
import { meantFile, mismatchText, supplyMissing } from "./awaited.js";
import { Batch, listed, namesOf, type Offer, type Plan, type Request } from "./batch.js";
import { planFor } from "./plan.js";

/** Where the user was. */
interface Moment {
  opening: number;
  scene: Scene;
  dialog: InputRequest | undefined;
}

export interface Job {
  /** The names of its files. */
  what: Signal<string>;
  /** While it downloads, in bytes. */
  download: Signal<{ received: number; total?: number } | undefined>;
  /** The SHA-256 of the missing file that it is for. */
  awaited?: string;
  controller: AbortController;
  asked: Moment;
}

/** Why a file that the scene waits for is still missing. */
interface Setback {
  sha256: string;
  opening: number;
  message: string;
  /** What opens the files that were given in its place. */
  instead?: Request;
}

const nameAt = (url: string): string =>
  url
    .replace(/[?#].*/, "")
    .split("/")
    .findLast(Boolean) ?? url;

/** Whether they differ in more than how they are looked at. */
function differ(one: Scene, other: Scene): boolean {
  const keys = Object.keys({ ...one, ...other }) as (keyof Scene)[];
  return keys.some((key) => key !== "view" && key !== "selection" && one[key] !== other[key]);
}

export class Desk {
  readonly jobs = signal<Job[]>([]);
  /** Files that came late. They wait until they are taken or dismissed. */
  readonly late = signal<Offer[]>([]);
  /** About the latest files. */
  readonly question = signal<Offer | undefined>(undefined);
  readonly setback = signal<Setback | undefined>(undefined);
  /** Whether files are being read, as opposed to downloaded. */
  readonly isReading = computed(() => this.jobs.value.some((job) => !job.download.value));
  /** Files are taken in the order in which they were given, so that weights dropped after a model are for that model. */
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly store: Store) {}

  /** `chosenFor` is the missing file that the user picked them as. */
  receive(arrivals: Arrival[] | Promise<Arrival[]>, target: Request["target"], chosenFor?: SceneFile): Promise<void> {
    return this.enqueue(
      Promise.resolve(arrivals).then((found) => ({ arrivals: found, target })),
      chosenFor,
    );
  }

  /** The user typed these, which is agreement enough. */
  fetchUrls(urls: string[]): Promise<void> {
    const job = this.begin(listed(urls.map(nameAt)), { received: 0 });
    return this.carryOut(job, async () => {
      const contents = await this.download(job, urls);
      const arrivals = urls.map((url, index) => ({ name: nameAt(url), contents: contents[index], url }));
      await this.take(job, { arrivals, target: "page" });
    });
  }

  /** From its URL, on any origin: call it only when the user agrees. */
  fetchMissing(file: SceneFile): Promise<void> {
    const job = this.begin(file.name, { received: 0 }, file.sha256);
    return this.carryOut(job, async () => {
      try {
        const [contents] = await this.download(job, [file.url ?? ""]);
        // If the user has moved on, the file is there when they come back.
        const isAwaited = this.store.missingFiles.value.some(({ sha256 }) => sha256 === file.sha256);
        await (isAwaited ? this.store.provideFile(file, contents) : this.store.files.provide(file, contents));
      } catch (error) {
        job.controller.signal.throwIfAborted();
        if (job.asked.opening !== this.store.openings.value) throw error;
        this.setback.value = { sha256: file.sha256, opening: job.asked.opening, message: (error as Error).message };
      }
    });
  }

  answer(request: Request): Promise<void> {
    return this.enqueue(Promise.resolve(request));
  }

  dismiss(offer: Offer): void {
    if (this.question.value === offer) this.question.value = undefined;
    this.late.value = this.late.value.filter((other) => other !== offer);
  }

  cancel(job: Job): void {
    job.controller.abort();
    this.jobs.value = this.jobs.value.filter((other) => other !== job);
  }

  private now(): Moment {
    const { openings, scene, inputRequest } = this.store;
    return { opening: openings.value, scene: scene.value, dialog: inputRequest.value };
  }

  private begin(what: string, download?: Job["download"]["value"], awaited?: string): Job {
    const controller = new AbortController();
    const job = { what: signal(what), download: signal(download), awaited, controller, asked: this.now() };
    atOnce(() => {
      this.store.complaint.value = this.question.value = this.setback.value = undefined;
      this.jobs.value = [...this.jobs.value, job];
    });
    return job;
  }

  /** Resolves as soon as the job is cancelled, even if it is in a step that cannot be interrupted. */
  private async carryOut(job: Job, work: () => Promise<void>): Promise<void> {
    const { signal } = job.controller;
    const cancelled = new Promise((resolve) => signal.addEventListener("abort", resolve));
    try {
      await Promise.race([work(), cancelled]);
    } catch (error) {
      if (!signal.aborted) this.store.complaint.value = (error as Error).message;
    }
    this.cancel(job);
  }

  private enqueue(request: Promise<Request>, chosenFor?: SceneFile): Promise<void> {
    const job = this.begin("files");
    const earlier = this.queue;
    const done = this.carryOut(job, async () => {
      const given = await request;
      job.what.value = namesOf(given.arrivals);
      await earlier;
      await this.take(job, given, chosenFor);
    });
    this.queue = Promise.all([earlier, done]);
    return done;
  }

  private async download(job: Job, urls: string[]): Promise<Blob[]> {
    const parts: { received: number; total?: number }[] = urls.map(() => ({ received: 0 }));
    const sum = (amounts: number[]) => amounts.reduce((all, amount) => all + amount, 0);
    const fetchOne = (url: string, index: number) =>
      this.store.files.download(url, {
        agreed: true,
        signal: job.controller.signal,
        onProgress(received, total) {
          parts[index] = { received, total };
          job.download.value = {
            received: sum(parts.map((part) => part.received)),
            total: sum(parts.map((part) => part.total ?? Number.NaN)) || undefined,
          };
        },
      });
    const contents = await Promise.all(urls.map(fetchOne));
    job.download.value = undefined;
    return contents;
  }

  private hasMovedOn({ asked }: Job, { takesOver }: Plan): boolean {
    const now = this.now();
    // Until the first scene has opened, there is nothing to take the place of.
    if (asked.opening === 0 && now.opening <= 1 && takesOver) return false;
    if (now.opening !== asked.opening || differ(now.scene, asked.scene)) return true;
    return Boolean(takesOver) && (now.scene !== asked.scene || now.dialog !== asked.dialog);
  }

  private async take(job: Job, request: Request, chosenFor?: SceneFile): Promise<void> {
    const { store } = this;
    const batch = new Batch(store, job.controller.signal);
    const missing = store.missingFiles.value;
    if (missing.length > 0 && !request.insists && job.asked.opening === store.openings.value) {
      const rest = await supplyMissing(batch, request.arrivals);
      batch.signal.throwIfAborted();
      return this.holdBack(job, request, rest, chosenFor ?? meantFile(missing, rest));
    }
    const plan = await planFor(batch, request);
    batch.signal.throwIfAborted();
    if (plan.apply && this.hasMovedOn(job, plan)) return this.offerLate(job, request, plan);
    if (plan.offer && this.hasMovedOn(job, plan)) this.late.value = [...this.late.value, plan.offer];
    else this.question.value = plan.offer;

    const before = this.now();
    const earlierRefusals = store.complaint.value;
    plan.apply?.();
    if (batch.refusals) store.complaint.value = [earlierRefusals, batch.refusals].filter(Boolean).join("\n");
    // For files that were given after these, this change is not the user moving on.
    for (const next of this.jobs.value.slice(this.jobs.value.indexOf(job) + 1)) {
      if (next.asked.opening === before.opening && !differ(next.asked.scene, before.scene))
        next.asked =
          next.asked.scene === before.scene ? this.now() : { ...this.now(), scene: { ...store.scene.value } };
    }
  }

  /** While the scene waits for files, others change nothing without a click. */
  private holdBack({ asked: { opening } }: Job, request: Request, rest: Arrival[], meant: SceneFile): void {
    if (rest.length === 0) return;
    const instead = { ...request, insists: true };
    if (rest.length === request.arrivals.length) {
      this.setback.value = { sha256: meant.sha256, opening, message: mismatchText(meant, rest), instead };
      return;
    }
    const text = `The run did not ask for ${listed(rest.map(({ name }) => name))}.`;
    this.question.value = { text, answers: [{ label: "Open anyway", request: instead }] };
  }

  private offerLate(job: Job, request: Request, { takesOver }: Plan): void {
    const answers = [{ label: takesOver ? "Open" : "Use here", request: { ...request, insists: true } }];
    this.late.value = [...this.late.value, { text: `${job.what.value} arrived while you were working.`, answers }];
  }
}

const desks = new WeakMap<Store, Desk>();

export function deskOf(store: Store): Desk {
  const desk = desks.get(store) ?? new Desk(store);
  desks.set(store, desk);
  return desk;
}
