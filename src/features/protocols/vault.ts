import { isHoldfastError } from "../../contract/errors.ts";
import type { ErrorObject } from "../../contract/fields.ts";
import { protocolEndpoints, VaultCall } from "../../contract/protocols.ts";
import { parseOrThrow } from "../../contract/validation.ts";
import {
  agentOf,
  type Call,
  fleetOf,
  idempotencyKey,
  parseJson,
  type RouteHandlers,
  readBytes,
} from "../../core/index.ts";
import { ownedId, randomId } from "../../storage/ids.ts";
import { doctorMethods, doctorReportOf } from "../doctor/index.ts";
import { allAgents, type ProtocolRequest, type StartedRun, startProtocolRun } from "./start.ts";
import { failureOfRun, outcomeOf, stillRunning, watch } from "./watch.ts";

const CALL = "POST /agents/{agent}/call";

/** The vault format waits this long for a busy agent. Nothing is stored meanwhile, so a 503 is safe to retry. */
const LOCK = { waitMs: 30_000, retryMs: 250 };

const STATUSES = { skipped: 402, in_flight: 409, invalid: 422, error: 500, lock_busy: 503 };

function refusal(status: keyof typeof STATUSES, { code, message, details }: ErrorObject, run_id?: string): Response {
  const headers = status === "lock_busy" ? { "retry-after": "1" } : undefined;
  return Response.json({ status, run_id, error: { code, message, details } }, { status: STATUSES[status], headers });
}

export const vaultRoutes: RouteHandlers = {
  "GET /agents": async (call) => ({ agents: (await allAgents(call)).map(({ name }) => name) }),

  [CALL]: (call) =>
    callAgent(call).catch((error: unknown) => {
      if (isHoldfastError(error) && error.code === "invalid_request") return refusal("invalid", error);
      if (isHoldfastError(error) && error.code === "agent_busy") return refusal("lock_busy", error);
      throw error;
    }),

  "GET /agents/{agent}/healthz": async ({ platform, params: { agent } }) => {
    // Monitors poll often, so the agent's MCP servers are not checked.
    const [{ paused }, { settings }, findings] = await Promise.all([
      agentOf(platform, agent).describe(),
      fleetOf(platform).currentSettings(),
      doctorMethods(platform, agent).examine("mcp"),
    ]);
    const failing = new Set(findings.filter(({ status }) => status === "fail").map(({ check }) => check));
    if (paused || settings.paused) failing.add("paused");
    if (failing.size === 0) return { status: "ok" as const, failing: [] };
    return Response.json({ status: "degraded", failing: [...failing] }, { status: 503 });
  },

  "GET /agents/{agent}/doctor": async ({ platform, params }) =>
    doctorReportOf(await doctorMethods(platform, params.agent).examine(undefined)),
};

async function callAgent(call: Call<typeof CALL>) {
  const { platform, params, req } = call;
  const bytes = await readBytes(req.raw, protocolEndpoints[CALL].maxBodyBytes);
  const body = parseOrThrow(VaultCall, parseJson(bytes));
  const fresh = ownedId(params.agent, randomId());
  const started = await startWhenFree(call, fresh, {
    input: body.work_item,
    model: body.model_override ?? undefined,
    max_output_tokens: body.max_tokens ?? undefined,
    temperature: body.temperature ?? undefined,
  });

  const run_id = started.id;
  const isRepeat = run_id !== fresh;
  if (isRepeat && (await agentOf(platform, params.agent).getRun(run_id, { waitS: 0 })).ended_at === null)
    return refusal("in_flight", stillRunning(run_id), run_id);

  const { run, blocker } = await outcomeOf(watch(platform, started));
  // A run that waits for a cap is not `skipped` either, since that would mean that the work will not be done.
  if (blocker) return refusal("in_flight", blocker, run_id);
  if (run.status !== "succeeded")
    return refusal(run.error?.code === "budget_exceeded" ? "skipped" : "error", failureOfRun(run), run_id);
  if (isRepeat)
    return { status: "deduped" as const, run_id, replayed_run_id: run_id, result_ref: `/v1/runs/${run_id}` };

  const { model, cost_usd, usage } = run;
  const { input_tokens, output_tokens } = usage;
  return { status: "ok" as const, run_id, output: run.output ?? "", model, cost_usd, input_tokens, output_tokens };
}

async function startWhenFree(call: Call<typeof CALL>, id: string, runInput: ProtocolRequest): Promise<StartedRun> {
  const options = { id, key: idempotencyKey(call.req), onBusy: "reject" } as const;
  const giveUpAt = Date.now() + LOCK.waitMs;
  for (;;) {
    try {
      return await startProtocolRun(call, call.params.agent, runInput, options);
    } catch (error) {
      // Only a pause has details, and it will not be over soon.
      const isBusy = isHoldfastError(error) && error.code === "agent_busy" && error.details === undefined;
      if (!isBusy || Date.now() >= giveUpAt) throw error;
    }
    await scheduler.wait(LOCK.retryMs * (0.5 + Math.random()));
  }
}
