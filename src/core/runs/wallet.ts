import type { ExtraPayers, HoldItem, HoldRequest } from "../budget/holds.ts";
import { amountsOf, type Quote, type Receipt, type Wallet } from "../budget/spend.ts";
import type { WithFeatureHooks } from "../hooks.ts";
import { chargeColumns } from "../ledger/entries.ts";
import type { RunRequest } from "./request.ts";
import type { Runtime } from "./runtime.ts";
import type { Attempt } from "./scheduling/attempt.ts";
import { inAttempt } from "./steps/record.ts";
import type { RunState } from "./steps/steps.ts";

/** `store` records the outcome, in the transaction that settles. */
export interface RunReceipt extends Receipt {
  store(): void;
}

/** Spends as a run. The purchase must store its intent as a step, so that a resumed run can settle it. */
export function runWallet(runtime: Runtime, attempt: Attempt, { isReserved = false } = {}): Wallet<RunReceipt> {
  const { run } = attempt;
  return {
    hold(quote) {
      attempt.signal.throwIfAborted();
      const ask = holdItemOf(runtime, { id: run.record.id, request: run.request }, quote, attempt.nextSerial());
      const request: HoldRequest = { run: run.record.id, asks: [ask], minOutputTokens: quote.output?.minUnits };
      // Money that is held already does not depend on earlier calls being settled first.
      return runtime.fleet.hold(request, quote.settingsRevision, { piggyback: !isReserved });
    },
    settle: (receipt) => inAttempt(runtime, attempt, () => settle(runtime, run, receipt)),
  };
}

export interface Spender {
  id: string;
  request: RunRequest;
}

export function holdItemOf(runtime: WithFeatureHooks, spender: Spender, quote: Quote, serial: number): HoldItem {
  const { critical = false } = spender.request;
  const { id, isFallback: fallback = false } = quote;
  return { id, serial, ...accountHoldersOf(runtime, spender), critical, fallback, ...amountsOf(quote) };
}

function accountHoldersOf({ agent, featureHooks }: WithFeatureHooks, { id, request }: Spender): ExtraPayers {
  const extra = featureHooks.flatMap((hook) => hook.payersOf?.(request) ?? []);
  const own = { run: id, agent, session: request.session };
  return {
    payers: [own, ...request.ancestors, ...extra.flatMap(({ payers }) => payers)],
    chain: extra.find(({ chain }) => chain)?.chain,
  };
}

/** Records the outcome, closes the hold and writes the ledger's row. Call it in a transaction. */
export function settle(
  runtime: Pick<Runtime, "agent" | "fleet" | "featureHooks" | "ledger">,
  { record, request }: RunState,
  { id, item, charge, day, heldAt, store }: RunReceipt,
): void {
  store();
  runtime.fleet.tell({ kind: "close", closes: [{ id, nanos: charge.nanos }] });
  const { payers } = accountHoldersOf(runtime, { id: record.id, request });
  const paid_by = [...new Set(payers.map(({ agent }) => agent))];
  const owner = { run_id: record.id, agent: runtime.agent, paid_by, trigger: request.trigger };
  runtime.ledger.add({ call: { id, ...owner, model: item, day, ...chargeColumns(charge), created_at: heldAt } });
}

/** Releases holds whose work will not be done. Call it in a transaction. */
export function releaseHolds({ fleet }: Pick<Runtime, "fleet">, ids: string[]): void {
  if (ids.length > 0) fleet.tell({ kind: "close", closes: ids.map((id) => ({ id, nanos: 0 })) });
}
