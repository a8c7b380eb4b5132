import type { Failure } from "../../contract/errors.ts";
import {
  type AgentHost,
  type NewChange,
  proposalIdOf,
  type RunResult,
  type WorkflowContext,
} from "../../core/index.ts";

interface Findings {
  kind: "dream" | "wiki" | "skill";
  title: string;
  report: string;
  changes: NewChange[];
  /** The error that stopped the run. Its findings so far are still proposed, but the run fails. */
  error: Failure | null;
}

/** Stores a run's proposal, if it has any changes, and returns the run's result. */
export function conclude(
  { proposals, agent }: Pick<AgentHost, "proposals" | "agent">,
  { run, signal }: WorkflowContext,
  { changes, error, ...text }: Findings,
): RunResult {
  signal.throwIfAborted();
  const runId = run.record.id;
  const id = proposalIdOf(runId);
  if (changes.length > 0) proposals.propose({ ...text, id, runId, author: `agent:${agent}` }, changes);
  const outcome = proposals.find(id) ? `Nothing changes until proposal ${id} is applied.` : "Nothing is proposed.";
  return { status: error ? "failed" : "succeeded", error, output: `${text.report}\n\n${outcome}`.trim() };
}

export const bullets = (heading: string, lines: string[]): string =>
  lines.length === 0 ? "" : `## ${heading}\n\n${lines.map((line) => `- ${line}`).join("\n")}`;

export const paragraphs = (...texts: (string | false | null | undefined)[]): string =>
  texts.filter(Boolean).join("\n\n");
