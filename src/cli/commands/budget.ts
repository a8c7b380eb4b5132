import type { Account, Budget } from "../../contract/money.ts";
import { command, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { dollars, table, time } from "../format.ts";
import { show } from "../terminal.ts";

export const budget = command({
  name: "budget",
  examples: ["holdfast budget", "holdfast budget triage"],
})
  .argument("[agent]", "an agent (default: the whole fleet)")
  .action(async (agent: string | undefined, options: JsonOption) => {
    const client = connect();
    const reply =
      agent === undefined
        ? await client.request("GET /v1/budget")
        : await client.request("GET /v1/agents/{agent}/budget", { params: { agent } });
    show(options, reply, describe);
  });

function describe({ daily, monthly }: Budget): string {
  const accounts = [
    { period: "today", ...daily },
    { period: "this month", ...monthly },
  ];
  return table(accounts, {
    PERIOD: (account) => account.period,
    SPENT: (account) => dollars(account.spent_usd),
    HELD: (account) => dollars(account.held_usd),
    CAP: capOf,
    RESETS: (account) => time(account.resets_at),
  });
}

function capOf({ cap_usd, limit_usd }: Account): string {
  if (cap_usd === null) return "none";
  return limit_usd === null || limit_usd === cap_usd
    ? dollars(cap_usd)
    : `${dollars(cap_usd)} (stops at ${dollars(limit_usd)})`;
}
