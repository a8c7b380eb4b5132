import { HoldfastError } from "../../contract/errors.ts";
import { MINUTE_MS } from "../../contract/limits.ts";
import { type Charge, chargeFor, estimatedCharge } from "../../core/budget/bounds.ts";
import { type HoldAsk, heldFor } from "../../core/budget/holds.ts";
import { budgetFailure } from "../../core/budget/notices.ts";
import type { CheckCall } from "../../core/budget/standalone-holds.ts";
import type { FleetAnswer, VersionedSettings } from "../../core/fleet/messages.ts";
import { chargeColumns } from "../../core/ledger/entries.ts";
import type { ModelDeps, ResolvedModel } from "../../core/runs/model-call/connection.ts";
import { quoteCall, worstCaseOf } from "../../core/runs/model-call/quote.ts";
import { calledModel } from "../../models/route.ts";
import { sendRequest } from "../../models/send.ts";
import type { CallOutcome, ModelRequest } from "../../models/types.ts";
import { randomId } from "../../storage/ids.ts";

/** A local server may have to load the model first. */
const TIMEOUT_MS = { hosted: MINUTE_MS, local: 5 * MINUTE_MS };

export interface CheckDeps extends ModelDeps {
  fleet: {
    currentSettings(): Promise<VersionedSettings>;
    holdCheck(ask: HoldAsk, estimate: CheckCall, settingsRevision: number): Promise<FleetAnswer>;
    settleCheck(call: CheckCall): Promise<void>;
  };
}

export type CheckRequest = Pick<ModelRequest, "messages" | "tools" | "maxOutputTokens">;

/** A call that belongs to no run. It is quoted, held and charged as a run's is, and the fleet alone pays. */
export async function callUnderFleetCap(
  { fleet, fetch, code }: CheckDeps,
  target: ResolvedModel,
  { maxOutputTokens, ...request }: CheckRequest,
): Promise<{ outcome: CallOutcome; charge: Charge }> {
  const id = `check/${randomId()}`;
  const quote = quoteCall({
    callId: id,
    target,
    maxOutputTokens,
    request: () => ({ ...request, system: [], temperature: 0, cache: false }),
  });
  const ask: HoldAsk = { id, serial: 1, payers: [], critical: false, fallback: false, ...worstCaseOf(quote) };
  const allowance = { ...quote, outputTokens: ask.maxOutputTokens, heldNanos: heldFor(ask) };
  const rowOf = (charge: Charge): CheckCall => ({ id, model: calledModel(target), ...chargeColumns(charge) });
  refuseUnlessGranted(await fleet.holdCheck(ask, rowOf(estimatedCharge(allowance, null)), target.settingsRevision));

  const callS = TIMEOUT_MS[target.tuning?.isLocal ? "local" : "hosted"] / 1000;
  const outcome = await sendRequest({
    connection: "timeouts" in quote.connection ? { ...quote.connection, timeouts: { callS } } : quote.connection,
    body: quote.body,
    signal: new AbortController().signal,
    fetch,
    codeProviders: code.providers,
    onEvent() {},
  });
  const charge = chargeFor(allowance, outcome);
  await fleet.settleCheck(rowOf(charge));
  return { outcome, charge };
}

function refuseUnlessGranted(answer: FleetAnswer): void {
  if (answer.kind === "granted") return;
  if (answer.kind === "refused") throw new HoldfastError("budget_exceeded", budgetFailure(answer.shortfall).message);
  if (answer.kind === "wait")
    throw new HoldfastError("budget_exceeded", "Other calls hold what is left of the fleet's cap. Try again soon.");
  throw new HoldfastError("conflict", "The settings changed during the check. Try again.");
}
