import { expect } from "vitest";
import { turns } from "../../support/holdfast.ts";

/** A model that makes these calls, each `[name, input]`, in one turn, and then ends. */
export const calling = (...calls) => turns({ calls: calls.map(([name, input]) => ({ name, input })) }, "Done.");

export const outputsOf = (run) => run.tool_calls.map(({ output }) => output);
export const statusesOf = (run) => run.tool_calls.map(({ status }) => status);

/** What the model receives from these calls in a new run of the agent. */
export async function resultsOfCalls(agent, ...calls) {
  agent.reply(calling(...calls));
  const run = await agent.run();
  if (run.status !== "succeeded") throw new Error(`The run did not succeed: ${JSON.stringify(run)}`);
  return agent.calls.at(-1).results;
}

export const like = (pattern) => expect.stringMatching(pattern);
