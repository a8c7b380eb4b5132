import type { AgentSpec } from "../../config/agent-spec.ts";
import { mayBeRemote } from "../../config/check-rules.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { ReviewOptions } from "../../contract/review.ts";
import { type AgentHost, type Conversation, isMainAgentRun, modelOf } from "../../core/index.ts";
import { rubricAt, rubricProblem } from "./config.ts";

const DEFAULT_REVISIONS = 2;

export interface Rubric {
  text: string;
  /** A verdict on fewer criteria than this has left some out. */
  criteria: number;
}

export interface ReviewRules {
  requiredTools: string[];
  maxRevisions: number;
  rubric?: Rubric;
  model?: string;
}

export const isReviewed = (task: Conversation, spec: Partial<Pick<AgentSpec, "review">>): boolean =>
  isMainAgentRun(task) && (task.review ?? spec.review) !== undefined;

/** A run's `review` adds to its agent's. It cannot remove a requirement, or replace the owner's judge model. */
export function rulesOf({ review: ofRun }: Conversation, { review, rubrics = {} }: AgentSpec): ReviewRules {
  const both: ReviewOptions[] = [review ?? {}, ofRun ?? {}];
  const parts = [
    ...[...new Set(both.flatMap(({ rubric_file }) => rubric_file ?? []))].map((path) => textOf(path, rubrics)),
    ...both.flatMap(({ rubric }) => rubric ?? []),
  ];
  const text = parts.map((part, index) => (parts.length > 1 ? `${index + 1}. ${part}` : part)).join("\n\n");
  return {
    requiredTools: [...new Set(both.flatMap(({ required_tools = [] }) => required_tools))],
    maxRevisions: ofRun?.max_revisions ?? review?.max_revisions ?? DEFAULT_REVISIONS,
    rubric: parts.length > 0 ? { text, criteria: parts.length } : undefined,
    model: review?.model ?? ofRun?.model,
  };
}

function textOf(path: string, rubrics: Record<string, string>): string {
  const problem = rubricProblem(path, rubrics);
  if (problem) throw new HoldfastError("invalid_request", `review.rubric_file: ${problem}`);
  return rubricAt(path, rubrics) ?? "";
}

/** Refuses a run's own `review` if it could never pass, before anything is spent on the work. */
export function checkReview(host: Pick<AgentHost, "files" | "tools">, task: Conversation): void {
  const { spec } = host.files;
  rulesOf(task, spec);
  modelOf({ ...task, model: task.review?.model }, spec);
  const tools = host.tools.of(task);
  const unknown = task.review?.required_tools?.find((name) => !tools.has(name) && !mayBeRemote(name, spec));
  if (unknown === undefined) return;
  const message = `review.required_tools: the run has no tool ${unknown}. It has: ${[...tools.keys()].join(", ")}.`;
  throw new HoldfastError("invalid_request", message);
}
