// Takes in files, which may take a while. What is ready only after the user has moved on is offered, and not applied.
import { batch as atOnce, effect, signal } from "@preact/signals";
import type { Scene, SceneFile } from "relayscope";
import { listSome } from "../../common/basics.js";
import { type Arrival, baseName } from "../logic/files.js";
import { changedFields } from "../logic/scenes.js";
import type { InputRequest, Store } from "../logic/store.js";
import { meantFile, mismatchText, supply, supplyMissing } from "./awaited.js";
import { Batch, type Offer, type Plan, type Request } from "./batch.js";
import { Job, Jobs } from "./jobs.js";
import { planFor } from "./plan.js";
import { isLitter } from "./sorting.js";

/** Where the user was. */
interface Moment {
  opening: number;
  scene: Scene;
  dialog: InputRequest | undefined;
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
const differ = (one: Scene, other: Scene) =>
  changedFields(one, other).some((key) => key !== "view" && key !== "selection");

export class Desk {
  readonly jobs = new Jobs();
  /** Files that came late. They wait until they are taken or dismissed. */
  readonly late = signal<Offer[]>([]);
  /** About the latest files. */
  readonly question = signal<Offer | undefined>(undefined);
  readonly setback = signal<Setback | undefined>(undefined);
  /** Files are taken in the order in which they were given, so that weights dropped after a model are for that model. */
  private queue: Promise<unknown> = Promise.resolve();
  /** When each job under way was asked for, the earliest first. */
  private readonly asked = new Map<Job, Moment>();
  /** When the page's first scene opened. */
  private start: Moment | undefined;

  constructor(private readonly store: Store) {
    effect(() => {
      if (store.openings.value === 1) this.start ??= this.now();
    });
    store.files.fetchOwn = (url, name) => {
      const job = new Job(name);
      return this.jobs.run(job, async () => (await job.download(store.files, [url], false))[0]);
    };
  }

  /** `chosenFor` is the missing file that the user picked them as. */
  receive(arrivals: Arrival[] | Promise<Arrival[]>, target: Request["target"], chosenFor?: SceneFile): Promise<void> {
    return this.enqueue(Promise.resolve(arrivals).then((found) => ({ arrivals: found, target, chosenFor })));
  }

  /** The user typed these, which is agreement enough. */
  fetchUrls(urls: string[]): Promise<void> {
    const job = new Job(listSome(urls.map(nameAt)));
    return this.carryOut(job, async () => {
      const contents = await job.download(this.store.files, urls, true);
      const arrivals = urls.map((url, index) => ({ name: nameAt(url), contents: contents[index], url }));
      await this.take(job, { arrivals, target: "page" });
    });
  }

  /** From its URL, on any origin: call it only when the user agrees. */
  fetchMissing(file: SceneFile): Promise<void> {
    const { store } = this;
    const job = new Job(file.name, file.sha256);
    const opening = store.openings.value;
    return this.carryOut(job, async () => {
      try {
        const [contents] = await job.download(store.files, [file.url ?? ""], true);
        // If the user has moved on, the file is there when they come back.
        await store.files.provide(file, contents);
        await supply(store, file.sha256);
      } catch (error) {
        if (job.signal.aborted || opening !== store.openings.value) throw error;
        this.setback.value = { sha256: file.sha256, opening, message: (error as Error).message };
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

  private now(): Moment {
    const { openings, scene, inputRequest } = this.store;
    return { opening: openings.peek(), scene: scene.peek(), dialog: inputRequest.peek() };
  }

  private async carryOut(job: Job, work: () => Promise<void>): Promise<void> {
    this.asked.set(job, this.now());
    atOnce(() => {
      this.store.complaint.value = this.question.value = this.setback.value = undefined;
    });
    await this.jobs.run(job, work).catch((error: Error) => {
      if (error !== job.signal.reason) this.store.complaint.value = error.message;
    });
    this.asked.delete(job);
  }

  private enqueue(request: Promise<Request>): Promise<void> {
    const job = new Job("files");
    const earlier = this.queue;
    const done = this.carryOut(job, async () => {
      const given = await request;
      job.what.value = listSome([...new Set(given.arrivals.map(({ name }) => name.split("/")[0]))]);
      await earlier;
      await this.take(job, given);
    });
    this.queue = Promise.all([earlier, done]);
    return done;
  }

  /** Looking around counts only against files that would take the place of what is on show. */
  private hasMovedOn(asked: Moment, { takesOver }: Plan): boolean {
    const now = this.now();
    const then = asked.opening === 0 && takesOver ? (this.start ?? asked) : asked;
    if (now.opening !== then.opening || differ(now.scene, then.scene)) return true;
    return Boolean(takesOver) && (now.scene !== then.scene || now.dialog !== then.dialog);
  }

  private async take(job: Job, request: Request): Promise<void> {
    const { store } = this;
    job.signal.throwIfAborted();
    const asked = this.asked.get(job) as Moment;
    store.files.expect(request.arrivals.map(({ contents }) => contents));
    const batch = new Batch(store, job.signal);
    if (store.missingFiles.value.length > 0 && asked.opening === store.openings.value) {
      const rest = (await supplyMissing(batch, request.arrivals)).filter((one) => !isLitter(one));
      job.signal.throwIfAborted();
      if (rest.length === 0) return;
      if (!request.insists) return this.holdBack(asked, request, rest);
    }
    const plan = await planFor(batch, request);
    job.signal.throwIfAborted();
    // What another workspace refuses may suit the one that it was asked in.
    const isWorthOffering = plan.apply || plan.offer || asked.opening !== store.openings.value;
    if (isWorthOffering && this.hasMovedOn(asked, plan)) this.offerLate(job, request, plan);
    else this.apply(job, batch, plan);
  }

  private apply(job: Job, { refusals }: Batch, plan: Plan): void {
    const { complaint } = this.store;
    const before = this.now();
    const earlierRefusals = complaint.value;
    this.question.value = plan.offer;
    plan.apply?.();
    complaint.value = [earlierRefusals, refusals].filter(Boolean).join("\n") || undefined;
    // For files that were given after these, this change is not the user moving on.
    const jobs = [...this.asked.keys()];
    for (const next of jobs.slice(jobs.indexOf(job) + 1)) {
      if (this.asked.get(next)?.scene === before.scene) this.asked.set(next, this.now());
    }
  }

  /** While the scene waits for files, others change nothing without a click. */
  private holdBack({ opening }: Moment, request: Request, rest: Arrival[]): void {
    const missing = this.store.missingFiles.value;
    const instead = { ...request, insists: true };
    if (missing.length === 0) {
      const text = `The run did not ask for ${listSome(rest.map(({ name }) => baseName(name)))}.`;
      this.question.value = { text, answers: [{ label: "Open anyway", request: instead }] };
      return;
    }
    const meant = request.chosenFor ?? meantFile(missing, rest);
    this.setback.value = { sha256: meant.sha256, opening, message: mismatchText(meant, rest), instead };
  }

  private offerLate(job: Job, request: Request, { takesOver, offer }: Plan): void {
    const answers = [{ label: takesOver ? "Open" : "Use here", request: { ...request, insists: true } }];
    const text = `${job.what.value} arrived while you were working.`;
    this.late.value = [...this.late.value, offer ?? { text, answers }];
  }
}

const desks = new WeakMap<Store, Desk>();

export function deskOf(store: Store): Desk {
  const desk = desks.get(store) ?? new Desk(store);
  desks.set(store, desk);
  return desk;
}
