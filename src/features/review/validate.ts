import { mayBeRemote } from "../../config/check-rules.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { type AgentHost, type Conversation, modelOf } from "../../core/index.ts";
import { rulesOf } from "./rules.ts";

/** Refuses a run's own `review` if it could never pass, before anything is spent on the work. */
export function checkReview(host: AgentHost, task: Conversation): void {
  const { spec } = host.files;
  rulesOf(task, spec);
  modelOf({ ...task, model: task.review?.model }, spec);
  const tools = host.tools.of(task);
  const unknown = task.review?.required_tools?.find((name) => !tools.has(name) && !mayBeRemote(name, spec));
  if (unknown === undefined) return;
  const message = `review.required_tools: the run has no tool ${unknown}. It has: ${[...tools.keys()].join(", ")}.`;
  throw new HoldfastError("invalid_request", message);
}
