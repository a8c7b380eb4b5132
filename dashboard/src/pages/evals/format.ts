import type { EvalSummary } from "../../../../src/contract/evals.ts";

export const formatScore = (score: number | null) => score?.toFixed(2) ?? "–";

export const formatCommit = (commit: string | null) => commit?.slice(0, 8) ?? "Not pushed";

export function verdictOf({ status, ok }: EvalSummary): string {
  if (status !== "succeeded") return status;
  return ok ? "pass" : "fail";
}
