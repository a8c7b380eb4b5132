import * as z from "zod";
import { mayBeRemote } from "../../config/check-rules.ts";
import { OutputSchema } from "../../config/keys/input-schema.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { jsonBytes } from "../../contract/json.ts";
import { LIMITS, MIB } from "../../contract/limits.ts";
import { parseOrThrow } from "../../contract/validation.ts";
import type { Conversation, Task } from "./request.ts";
import type { Runtime } from "./runtime.ts";
import { allTools } from "./setup.ts";

const WithOutputSchema = z.object({ output_schema: OutputSchema });

/** Refuses a task that this agent could not do, before anything of it is stored. */
export function validateTask(runtime: Runtime, task: Task, { isPinned }: { isPinned: boolean }): void {
  if (task.kind === "procedure" && task.exclusive) checkAlone(runtime, task.name);
  if (task.kind === "conversation") {
    checkInput(task);
    if (isPinned) return;
    checkToolNames(runtime, task);
  }
  for (const hook of runtime.hooks) hook.validateTask?.(task);
}

function checkInput(task: Conversation): void {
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
  if (task.output_schema && task.role === undefined) parseOrThrow(WithOutputSchema, task);
}

function checkToolNames(
  runtime: Pick<Runtime, "agent" | "builtinTools" | "files" | "hooks">,
  { tools: names }: Conversation,
): void {
  if (!names) return;
  const tools = allTools(runtime);
  const unknown = names.find((name) => !tools.has(name) && !mayBeRemote(name, runtime.files.spec));
  if (unknown === undefined) return;
  throw new HoldfastError(
    "invalid_request",
    `tools: ${runtime.agent} has no tool ${unknown}. It has: ${[...tools.keys()].join(", ")}.`,
  );
}

function checkAlone({ log, agent }: Pick<Runtime, "agent" | "log">, name: string): void {
  for (const head of log.unfinished.values()) {
    const task = head.locks ? undefined : log.requestOf(head).task;
    if (task?.kind === "procedure" && task.name === name)
      throw new HoldfastError(
        "agent_busy",
        `${agent} has a ${name} in progress, run ${head.id}. Wait for it, or cancel it.`,
      );
  }
}
