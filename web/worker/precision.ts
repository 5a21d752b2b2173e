// The worker's side of the Precision tab: the latest study, which measures and writes any choice of layers.
import { choosePrecision, type Model, type PrecisionOutcome, type PrecisionStudy, RelayScopeError } from "relayscope";
import { listSome } from "../../common/basics.js";
import type { SceneRequest } from "../arrivals/calls.js";
import type { Settings } from "../precision/settings.js";
import type { Measured, Studied, WrittenFiles } from "../protocol.js";
import type { Controls } from "./jobs.js";
import { blobsOf } from "./onnx.js";
import { isFatal } from "./problems.js";
import { samplingOf } from "./samples.js";
import { foldedInputs, generatedIn, inputsIn, type ShownRun, shownModel } from "./shown-model.js";
import { bindRequested } from "./survey.js";

/** `study` is the number that the page gave it. */
export type StudyRequest = Omit<Settings, "other"> & { study: number; other: SceneRequest | undefined };

export interface Choice {
  study: number;
  keep: string[];
}

const described = (study: PrecisionStudy, outcome: PrecisionOutcome): Measured => ({
  ...outcome,
  summary: study.describe(outcome),
});

/** The page is otherwise told only the reason, and there may be many files of inputs. */
const withItsFile = (error: unknown) => (error instanceof RelayScopeError ? new Error(error.message) : error);

export class Precisions {
  /** The study outlasts the run that it was made of, so it has models of its own. */
  private latest: { id: number; models: Model[]; study?: PrecisionStudy } | undefined;
  /** Work that was cancelled must end before its study is freed or used again. */
  private queue: Promise<unknown> = Promise.resolve();

  analyse(run: ShownRun, request: StudyRequest, controls: Controls): Promise<Studied> {
    const { to, tolerance } = request;
    const model = shownModel(run);
    const own = inputsIn(run, model);
    const [inputs, weights] = [generatedIn(run, model, "input"), generatedIn(run, model, "weight")];
    const folded = foldedInputs(run);
    const work = async () => {
      this.dispose();
      const latest: NonNullable<typeof this.latest> = { id: request.study, models: [model] };
      this.latest = latest;
      const other = request.other && (await bindRequested(request.other)).model;
      if (other) latest.models.push(other);
      const { samples, fromRun, warnings } = await samplingOf(model, own, request);
      const target = to === "other" ? { other } : { to };
      const study = await choosePrecision(model, samples, { ...target, tolerance, ...controls });
      latest.study = study;
      if (request.samples.length > 0 && fromRun.size > 0)
        warnings.add(`the files have no value for ${listSome([...fromRun])}, so this run's is used`);
      if (folded.length > 0) warnings.add(`the passes took ${listSome(folded)} for a weight, so it never varies`);
      const { report } = study;
      const { before, after } = report.outcomes;
      return {
        report,
        measures: { before: described(study, before), after: { ...after, summary: report.summary } },
        generated: { inputs: inputs.filter((name) => fromRun.has(name)), weights },
        warnings: [...warnings],
      };
    };
    return this.inTurn(() =>
      work().catch((error) => {
        if (!isFatal(error)) this.dispose();
        throw withItsFile(error);
      }),
    );
  }

  measure({ study: id, keep }: Choice, controls: Controls): Promise<Measured> {
    return this.inTurn(async () => {
      const study = this.find(id);
      controls.signal.throwIfAborted();
      const outcome = await study.measure(keep, controls).catch((error) => Promise.reject(withItsFile(error)));
      return described(study, outcome);
    });
  }

  write({ study, keep }: Choice, name: string): Promise<WrittenFiles> {
    return this.inTurn(() => blobsOf(this.find(study).files(keep, name)));
  }

  forget(): Promise<void> {
    return this.inTurn(() => this.dispose());
  }

  /** No call may be under way. */
  dispose(): void {
    this.latest?.study?.dispose();
    for (const model of this.latest?.models ?? []) model.dispose();
    this.latest = undefined;
  }

  private find(id: number): PrecisionStudy {
    if (this.latest?.id !== id || !this.latest.study) throw new Error("This analysis is gone. Press Analyse again.");
    return this.latest.study;
  }

  private inTurn<Answer>(work: () => Answer | Promise<Answer>): Promise<Answer> {
    const answer = this.queue.then(work, work);
    this.queue = answer;
    return answer;
  }
}
