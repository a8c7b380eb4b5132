import type { FinalStatus, Run } from "../../contract/runs.ts";

export type SucceededRun<Output = unknown> = Omit<Run, "status" | "output_json"> & {
  status: "succeeded";
  output_json: Output;
};
export type UnsuccessfulRun = Omit<Run, "status"> & { status: Exclude<FinalStatus, "succeeded"> };
export type EndedRun<Output = unknown> = SucceededRun<Output> | UnsuccessfulRun;

/** A run that ended without the answer that was asked for. */
export class RunError extends Error {
  override name = "RunError";
  readonly run: Run;
  /** That of the run's `error`, such as `budget_exceeded`, or else its status. */
  readonly code: string;

  constructor(run: Run, error = run.error) {
    super(`The run ${run.id} ${error ? `gave ${error.code}: ${error.message}` : `ended as ${run.status}.`}`);
    this.run = run;
    this.code = error?.code ?? run.status;
  }
}
