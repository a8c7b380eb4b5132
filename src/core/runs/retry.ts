import type { AnswerDestination } from "../../contract/destinations.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { ownValue } from "../../contract/json.ts";
import { inheritedFields, triggersOf, type WithFeatureHooks } from "../hooks.ts";
import { type CommitRights, checkPin } from "./pins.ts";
import type { RunRequest } from "./request.ts";
import type { Runtime } from "./runtime.ts";
import { findRun } from "./steps/follow.ts";
import { withoutClientTools } from "./tool-calls/client-tools.ts";

/** What the caller's token may do. A retry needs whatever starting the run needed. */
export interface RetryRights extends CommitRights {
  mayLiftCaps: boolean;
  mayPin: boolean;
}

/** The request for a retry of this run. It copies the stored request, so no restriction can be left out. */
export async function planRetry(runtime: Runtime, id: string, rights: RetryRights): Promise<RunRequest> {
  const run = findRun(runtime, id);
  const { record, request } = run;
  if (record.endedAt === null)
    throw new HoldfastError("conflict", `The run is still ${record.status}. Wait for its end, or cancel it first.`);
  const top = request.ancestors.at(-1)?.run;
  if (top !== undefined)
    throw new HoldfastError("conflict", `This run was a part of ${top}. Retry that run.`, { run_id: top });
  if (request.critical && !rights.mayLiftCaps)
    throw new HoldfastError("forbidden", "Only an admin token may retry a `critical` run.");
  await checkPins(runtime, request, rights);

  return {
    ...request,
    ...inheritedFields(runtime, run, "retry"),
    task: withoutClientTools(request.task),
    chatMessage: undefined,
    deliver: currentDestination(runtime, request),
    retryOf: id,
  };
}

async function checkPins(runtime: Runtime, request: RunRequest, rights: RetryRights): Promise<void> {
  const { featureHooks, sessions, files } = runtime;
  const inUse = [undefined, files.tree.head()?.id, sessions.settingsOf(request.session).commit];
  for (const pin of [request.pin, ...featureHooks.flatMap((hook) => hook.pinsOf?.(request) ?? [])]) {
    if (pin === undefined || inUse.includes(pin)) continue;
    if (!rights.mayPin)
      throw new HoldfastError("forbidden", "This run is pinned to another commit, so a retry needs the scope `write`.");
    await checkPin(runtime, pin, rights);
  }
}

/** If the owner has since changed or removed where the trigger delivers, the old destination gets nothing more. */
function currentDestination(
  runtime: WithFeatureHooks & Pick<Runtime, "files">,
  { trigger, origin = "", deliver }: RunRequest,
): AnswerDestination | undefined {
  const destinations = triggersOf(runtime)[trigger]?.destinations(runtime.files.spec);
  return destinations ? ownValue(destinations, origin)?.deliver : deliver;
}
