import { HoldfastError } from "../../../contract/errors.ts";
import type { Toolbox } from "../../tools/toolbox.ts";
import type { ClientTools, Task } from "../request.ts";

// Tools that a run's caller offers, and runs itself. A call of one passes the pipeline like any other, and ends the run.

const SENT_TO_CALLER =
  "The call goes to the caller when this run ends. If you are asked to go on instead, it was not sent.";

export const isClientTool = (offered: ClientTools | undefined, name: string): boolean =>
  offered?.definitions.some((definition) => definition.name === name) ?? false;

export function withClientTools(own: Toolbox, offered: ClientTools | undefined): Toolbox {
  if (!offered) return own;
  const tools = new Map(own);
  for (const definition of offered.definitions) {
    if (own.has(definition.name))
      throw new HoldfastError(
        "conflict",
        `The agent has gained a tool named ${definition.name}, like the caller's. Send the request again.`,
      );
    tools.set(definition.name, {
      ...definition,
      risk: "read_only",
      writes: "nothing",
      idempotent: true,
      serverValidates: true,
      run: async () => SENT_TO_CALLER,
    });
  }
  return tools;
}

/** For a run that repeats or continues another, whose caller is no longer there to run a call. */
export const withoutClientTools = (task: Task): Task =>
  task.kind === "conversation" ? { ...task, clientTools: undefined } : task;
