import { NO_CHARGE, NO_USAGE } from "../budget/bounds.ts";
import { type HoldItem, heldFor } from "../budget/holds.ts";
import { amountsOf, type Wallet } from "../budget/spend.ts";
import { chargeColumns } from "../ledger/entries.ts";
import type { Platform } from "../platform.ts";
import { fleetOf } from "./fleet-object.ts";

/** Spends outside any run, under the fleet's caps alone. `payer` stands in the ledger where an agent's name would. */
export function fleetWallet(platform: Platform, { payer, trigger }: { payer: string; trigger: string }): Wallet {
  return {
    hold(quote) {
      const { id, item, usage = NO_USAGE, settingsRevision } = quote;
      const ask: HoldItem = { id, serial: 1, payers: [], critical: false, fallback: false, ...amountsOf(quote) };
      const worstCase = chargeColumns({ ...NO_CHARGE, usage, nanos: heldFor(ask), estimated: true });
      const row = { id, run_id: id, agent: payer, paid_by: [payer], trigger, model: item, ...worstCase };
      return fleetOf(platform).holdStandalone(ask, row, settingsRevision);
    },
    settle: ({ id, charge }) => fleetOf(platform).settleStandalone({ id, ...chargeColumns(charge) }),
  };
}
