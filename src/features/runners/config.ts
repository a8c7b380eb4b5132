import * as z from "zod";
import { defineKey, extraEntries, type ValuesOf } from "../../config/key.ts";
import { Risk } from "../../contract/agents.ts";
import { RunnerName, RunnerToolName } from "../../contract/runners.ts";

const MAX_RUNNERS = 16;
const MAX_CALL_S = 86_400;
const MAX_WAIT_S = 7 * 86_400;

const RunnerEntry = z.strictObject({
  /** How long a call waits for a disconnected runner. */
  wait_s: z.number().min(0).max(MAX_WAIT_S).default(600),
  /** How long it may take once sent. This ends a call that a live runner never answers. */
  timeout_s: z.number().positive().max(MAX_CALL_S).default(3600),
  /** By the name that the runner gives a tool. One that is not here is `high_risk`. */
  risks: z.record(RunnerToolName, Risk).default({}),
});
export type RunnerSpec = z.infer<typeof RunnerEntry>;

const Runners = z
  .record(RunnerName, RunnerEntry)
  .refine((runners) => Object.keys(runners).length <= MAX_RUNNERS, `an agent has at most ${MAX_RUNNERS}; remove some`)
  .default({});

export const keys = {
  runners: defineKey({
    schema: Runners,
    inherit: { byName: { keep: [] } },
    limit: false,
    secrets: null,
    // A runner gives access to a machine.
    adminOnly: true,
    // An agent keeps one list of tools for each runner, which its other runs are using.
    whenPinned: "current",
    grants: (runners) => ({ runners: Object.keys(runners) }),
    exceeds: extraEntries("runners"),
    isToolSource: true,
  }),
};

declare module "../../config/agent-spec.ts" {
  interface AgentYaml extends ValuesOf<typeof keys> {}
}
