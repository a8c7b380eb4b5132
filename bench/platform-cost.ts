import { STORES, type Tally } from "./tally.ts";

/** Cloudflare's list prices on Workers Paid, past the monthly allowances, in dollars a million. */
const PRICES = { rowWritten: 1, objectRequest: 0.15, r2Write: 4.5 };

/** What a run's writes and calls cost, a thousand times. Each alarm is taken as a row and a request. */
export function dollarsPerThousand({ written, alarms, calls }: Tally): number {
  const rows = STORES.reduce((sum, store) => sum + (store === "R2" ? 0 : written[store].rows), alarms);
  return (rows * PRICES.rowWritten + (calls + alarms) * PRICES.objectRequest + written.R2.rows * PRICES.r2Write) / 1000;
}
