import { expect, test, vi } from "vitest";
import { DEFAULT_BUDGET } from "../../../src/config/keys/budget.ts";
import { Accounts } from "../../../src/core/budget/accounts.ts";
import { advanceCalendar } from "../../../src/core/budget/calendar.ts";
import { amountsOf, spend } from "../../../src/core/budget/spend.ts";
import { objectDatabase } from "../../support/object-storage.ts";

const CENT = 10_000_000;

/** A wallet on real accounts, whose run may spend five cents. */
function walletOfFiveCents() {
  const limits = {
    calendar: advanceCalendar(undefined, 0, "UTC"),
    fleet: { daily_usd: null, monthly_usd: null },
    capsOf: () => ({ ...DEFAULT_BUDGET, per_run_usd: 0.05 }),
  };
  const accounts = new Accounts({ db: objectDatabase("fleet"), now: () => 0, limits: () => limits, raise() {} });
  const payers = [{ run: "a.1", agent: "a", session: null }];
  return {
    hold: async (quote) =>
      accounts.take({ run: "a.1", asks: [{ id: quote.id, serial: 1, payers, ...amountsOf(quote) }] }),
    settle: ({ id, charge }) => accounts.close([{ id, nanos: charge.nanos }]),
    spent: () => accounts.spentOn({ key: "run/a.1" }),
  };
}

const purchase = (id, cents, charged = cents) => ({
  quote: { id, item: "search", fixedNanos: cents * CENT },
  work: vi.fn(async () => ({ id, charge: { nanos: charged * CENT } })),
});

test("something with a flat price is held at that price, and charged what it cost", async () => {
  const wallet = walletOfFiveCents();
  expect(await spend(wallet, purchase("1", 4, 3))).toMatchObject({ kind: "granted", nanos: 4 * CENT });
  expect(wallet.spent()).toBe(3 * CENT);

  const tooExpensive = purchase("2", 3);
  expect(await spend(wallet, tooExpensive)).toMatchObject({ kind: "refused" });
  expect(tooExpensive.work).not.toHaveBeenCalled();

  const cheaper = { ...purchase("3", 3, 2), requote: async () => purchase("3", 2).quote };
  expect(await spend(wallet, cheaper)).toMatchObject({ kind: "granted", nanos: 2 * CENT });
  expect(wallet.spent()).toBe(5 * CENT);
});

test("work whose outcome comes later keeps its hold until then", async () => {
  const wallet = walletOfFiveCents();
  await spend(wallet, { ...purchase("1", 4), work: async () => undefined });
  expect(await spend(wallet, purchase("2", 2))).toEqual({ kind: "wait" });

  wallet.settle({ id: "1", charge: { nanos: CENT } });
  expect(await spend(wallet, purchase("2", 2))).toMatchObject({ kind: "granted" });
  expect(wallet.spent()).toBe(3 * CENT);
});
