import type { AgentSpec } from "../../config/agent-spec.ts";
import type { AnswerDestination } from "../../contract/destinations.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { ownValue } from "../../contract/json.ts";
import type { CommitOptions } from "../files/writes.ts";
import { checkPin } from "./pins.ts";
import type { Runtime } from "./runtime.ts";
import { findRun } from "./steps/follow.ts";
import type { RunRequest } from "./steps/steps.ts";
import { withoutClientTools } from "./tool-calls/client-tools.ts";

/** What the caller's token may do. A retry needs whatever starting the run needed. */
export interface RetryRights extends Pick<CommitOptions, "mayNameSecrets" | "confinedTo"> {
  mayLiftCaps: boolean;
  mayPin: boolean;
}

/** The order for a new run like this one. It copies the stored order, so no restriction can be left out. */
export async function planRetry(runtime: Runtime, id: string, rights: RetryRights): Promise<RunRequest> {
  const { head, request } = findRun(runtime, id);
  if (head.endedAt === null)
    throw new HoldfastError("conflict", `The run is still ${head.status}. Wait for its end, or cancel it first.`);
  const top = request.ancestors.at(-1)?.run;
  if (top !== undefined)
    throw new HoldfastError("conflict", `This run was a part of ${top}. Retry that run.`, { run_id: top });
  if (request.critical && !rights.mayLiftCaps)
    throw new HoldfastError("forbidden", "Only an admin token may retry a `critical` run.");
  await checkPins(runtime, request, rights);

  // A run that began a team's chain begins a new one. Any other stays within the limits of its chain.
  const place = request.chain?.hop === 0 && { chain: undefined, seat: undefined };
  return {
    ...request,
    ...place,
    task: withoutClientTools(request.task),
    chatMessage: undefined,
    deliver: destinationOf(request, runtime.files.spec),
    retryOf: id,
  };
}

async function checkPins(runtime: Runtime, request: RunRequest, rights: RetryRights): Promise<void> {
  const { hooks, sessions, files } = runtime;
  const inUse = [undefined, files.tree.head()?.id, sessions.settingsOf(request.session).commit];
  for (const pin of [request.pin, ...hooks.flatMap((hook) => hook.pinsOf?.(request) ?? [])]) {
    if (pin === undefined || inUse.includes(pin)) continue;
    if (!rights.mayPin)
      throw new HoldfastError("forbidden", "This run is pinned to another commit, so a retry needs the scope `write`.");
    await checkPin(runtime, pin, rights);
  }
}

/** If the owner has since changed or removed where the trigger delivers, the old destination gets nothing more. */
function destinationOf({ trigger, origin = "", deliver }: RunRequest, spec: AgentSpec): AnswerDestination | undefined {
  const sources = {
    cron: ownValue(spec.schedules, origin),
    webhook: ownValue(spec.webhooks, origin),
    timer: spec.timers,
  };
  const source = ownValue<{ deliver?: AnswerDestination } | undefined>(sources, trigger);
  return Object.hasOwn(sources, trigger) ? source?.deliver : deliver;
}
