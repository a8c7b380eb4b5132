import { HoldfastError } from "../../contract/errors.ts";
import { MINUTE_MS } from "../../contract/limits.ts";
import {
  budgetFailure,
  type Charge,
  chargeFor,
  type FleetAnswer,
  fleetWallet,
  type ModelDeps,
  type Platform,
  prepareCall,
  quoteOf,
  type ResolvedModel,
  spend,
} from "../../core/index.ts";
import { sendRequest } from "../../models/send.ts";
import type { CallOutcome, ModelRequest } from "../../models/types.ts";
import { randomId } from "../../storage/ids.ts";

/** A local server may have to load the model first. */
const TIMEOUT_MS = { hosted: MINUTE_MS, local: 5 * MINUTE_MS };

export interface CheckDeps extends ModelDeps {
  platform: Platform;
}

export type CheckRequest = Pick<ModelRequest, "messages" | "tools" | "maxOutputTokens">;

/** Makes a model call outside any run. It is quoted, held and charged like a run's, but only to the fleet. */
export async function callUnderFleetCap(
  { platform, fetch, code }: CheckDeps,
  target: ResolvedModel,
  { maxOutputTokens, ...request }: CheckRequest,
): Promise<{ outcome: CallOutcome; charge: Charge }> {
  const call = prepareCall({
    callId: `check/${randomId()}`,
    target,
    maxOutputTokens,
    request: () => ({ ...request, system: [], temperature: 0, cache: false }),
  });
  const quote = quoteOf(call);
  const callS = TIMEOUT_MS[target.tuning?.isLocal ? "local" : "hosted"] / 1000;
  const connection = "timeouts" in call.connection ? { ...call.connection, timeouts: { callS } } : call.connection;
  const { signal } = new AbortController();

  let result: { outcome: CallOutcome; charge: Charge } | undefined;
  const answer = await spend(fleetWallet(platform, { payer: "(model checks)", trigger: "model_check" }), {
    quote,
    async work({ outputTokens, nanos, day }) {
      const heldAt = Date.now();
      const outcome = await sendRequest({
        connection,
        body: call.body,
        signal,
        fetch,
        codeProviders: code.providers,
        onEvent() {},
      });
      result = { outcome, charge: chargeFor({ ...call, outputTokens, heldNanos: nanos }, outcome) };
      return { ...quote, charge: result.charge, day, heldAt };
    },
  });
  return result ?? throwRefusal(answer);
}

function throwRefusal(answer: FleetAnswer): never {
  if (answer.kind === "refused") throw new HoldfastError("budget_exceeded", budgetFailure(answer.shortfall).message);
  if (answer.kind === "wait")
    throw new HoldfastError("budget_exceeded", "Other calls hold what is left of the fleet's cap. Try again soon.");
  throw new HoldfastError("conflict", "The settings changed during the check. Try again.");
}
