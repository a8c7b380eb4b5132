import type { AgentSpec } from "../../config/agent-spec.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { ReviewOptions } from "../../contract/review.ts";
import { type Conversation, isMainAgentRun } from "../../core/index.ts";
import { rubricAt, rubricProblem } from "./rubrics.ts";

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

/** A run's own `review` adds to its agent's. It can take nothing away, nor replace the judge that the owner chose. */
export function rulesOf({ review: own }: Conversation, { review, rubrics = {} }: AgentSpec): ReviewRules {
  const both: ReviewOptions[] = [review ?? {}, own ?? {}];
  const parts = [
    ...[...new Set(both.flatMap(({ rubric_file }) => rubric_file ?? []))].map((path) => textOf(path, rubrics)),
    ...both.flatMap(({ rubric }) => rubric ?? []),
  ];
  const text = parts.map((part, index) => (parts.length > 1 ? `${index + 1}. ${part}` : part)).join("\n\n");
  return {
    requiredTools: [...new Set(both.flatMap(({ required_tools = [] }) => required_tools))],
    maxRevisions: own?.max_revisions ?? review?.max_revisions ?? DEFAULT_REVISIONS,
    rubric: parts.length > 0 ? { text, criteria: parts.length } : undefined,
    model: review?.model ?? own?.model,
  };
}

function textOf(path: string, rubrics: Record<string, string>): string {
  const problem = rubricProblem(path, rubrics);
  if (problem) throw new HoldfastError("invalid_request", `review.rubric_file: ${problem}`);
  return rubricAt(path, rubrics) ?? "";
}
