import * as z from "zod";
import { mayBeRemote } from "../../config/check-rules.ts";
import { OutputSchema } from "../../config/keys/input-schema.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { jsonBytes } from "../../contract/json.ts";
import { LIMITS, MIB } from "../../contract/limits.ts";
import { parseOrRefuse } from "../../contract/validation.ts";
import { checkReview } from "../../features/review/validate.ts";
import { checkDelegation } from "./children.ts";
import type { Runtime } from "./runtime.ts";
import { allTools } from "./setup.ts";
import type { Task } from "./steps/steps.ts";

const WithOutputSchema = z.object({ output_schema: OutputSchema });

/** Refuses a task that this agent could not do, before anything of it is stored. */
export function checkTask(runtime: Runtime, task: Task, { isPinned }: { isPinned: boolean }): void {
  const {
    agent,
    files: { spec },
  } = runtime;
  const refuse = (message: string) => new HoldfastError("invalid_request", message);
  switch (task.kind) {
    case "conversation": {
      if (Buffer.byteLength(task.input) > LIMITS.runInputBytes) {
        throw new HoldfastError(
          "too_large",
          `The input is larger than ${LIMITS.runInputBytes / MIB} MiB. Commit it as a file, and name that file in the input.`,
        );
      }
      // A request may be far larger, for the sake of its attachments.
      if (jsonBytes(task) > LIMITS.runBodyBytes)
        throw new HoldfastError(
          "too_large",
          `The run is larger than ${LIMITS.runBodyBytes / MIB} MiB as JSON, attachments aside. Send less.`,
        );
      if (task.output_schema && task.role === undefined) parseOrRefuse(WithOutputSchema, task);
      if (isPinned) return;
      if (task.review) checkReview(runtime, task);
      const tools = task.tools ? allTools(runtime) : new Map();
      const unknown = task.tools?.find((name) => !tools.has(name) && !mayBeRemote(name, spec));
      if (unknown !== undefined)
        throw refuse(`tools: ${agent} has no tool ${unknown}. It has: ${[...tools.keys()].join(", ")}.`);
      return;
    }
    case "helpers":
      if (task.sources && task.sources_per_prompt) throw refuse("Give `sources` or `sources_per_prompt`, not both.");
      if (task.sources_per_prompt && task.sources_per_prompt.length !== task.prompts.length)
        throw refuse("sources_per_prompt needs one list for each prompt.");
      return;
    case "procedure":
      if (task.exclusive) checkAlone(runtime, task.name);
      return;
    case "delegations":
      for (const { agent: target } of task.delegations)
        checkDelegation(target, { own: agent, spec, delegationsLeft: 1 });
  }
}

function checkAlone({ log, agent }: Runtime, name: string): void {
  for (const head of log.unfinished.values()) {
    const task = head.locks ? undefined : log.requestOf(head).task;
    if (task?.kind === "procedure" && task.name === name)
      throw new HoldfastError(
        "agent_busy",
        `${agent} has a ${name} under way, run ${head.id}. Wait for it, or cancel it.`,
      );
  }
}
