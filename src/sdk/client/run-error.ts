import type { FinalStatus, Run } from "../../contract/runs.ts";

export type SucceededRun<Output = unknown> = Omit<Run, "status" | "output_json"> & {
  status: "succeeded";
  output_json: Output;
};
export type UnsuccessfulRun = Omit<Run, "status"> & { status: Exclude<FinalStatus, "succeeded"> };
export type EndedRun<Output = unknown> = SucceededRun<Output> | UnsuccessfulRun;

/** Thrown when a run ends without the requested output. */
export class RunError extends Error {
  override name = "RunError";
  readonly run: Run;
  /** The run's error code, such as `budget_exceeded`, or its status if it has no error. */
  readonly code: string;

  constructor(run: Run, error = run.error) {
    super(`The run ${run.id} ${error ? `ended with ${error.code}: ${error.message}` : `ended as ${run.status}.`}`);
    this.run = run;
    this.code = error?.code ?? run.status;
  }
}
