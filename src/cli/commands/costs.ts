import { text } from "node:stream/consumers";
import { Option } from "commander";
import type { CostCheck, CostQuery, Costs } from "../../contract/money.ts";
import { command, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { columns, count, dollars, plural, table } from "../format.ts";
import { streamBody } from "../stream-body.ts";
import { show, write } from "../terminal.ts";

interface Options extends JsonOption, Pick<CostQuery, "agent" | "from" | "to"> {
  by: CostQuery["group_by"];
  csv?: boolean;
  check?: boolean;
}

export const costs = command({
  name: "costs",
  examples: [
    "holdfast costs",
    "holdfast costs --by model --agent triage",
    "holdfast costs --from 2027-01-01 --to 2027-01-31 --csv > january.csv",
    "holdfast costs --check",
  ],
})
  .addOption(new Option("--by <group>", "how to group").choices(["day", "agent", "model", "trigger"]).default("day"))
  .option("--agent <agent>", "filter by agent")
  .option("--from <day>", "from this day (YYYY-MM-DD, in the fleet's time zone) or ISO time")
  .option("--to <day>", "up to and including this day, or up to this ISO time")
  .addOption(new Option("--csv", "print the rows as CSV").conflicts("json"))
  .addOption(
    new Option("--check", "compare the caps' accounts with the ledger; exit with 1 if they differ").conflicts([
      "by",
      "agent",
      "from",
      "to",
      "csv",
    ]),
  )
  .action(async (options: Options) => {
    const client = connect();
    const { agent, from, to, by } = options;
    const query = { agent, from, to, group_by: by };

    if (options.check) {
      const check = await client.request("GET /v1/costs/check");
      if (!check.agrees) process.exitCode = 1;
      show(options, check, describeCheck);
    } else if (options.csv) {
      const response = await client.raw("GET /v1/costs", { query: { ...query, format: "csv" } });
      write(await text(streamBody(response, client)));
    } else {
      show(options, await client.request("GET /v1/costs", { query }), (reply) => describeCosts(reply, by));
    }
  });

function describeCosts({ items, total_usd, estimated_usd, cache_saved_usd, month }: Costs, by: string): string {
  const groups = table(items, {
    [by.toUpperCase()]: (group) => group.key,
    CALLS: (group) => count(group.calls),
    "TOKENS IN": (group) => count(group.input_tokens),
    CACHED: (group) => count(group.cache_read_tokens),
    "TOKENS OUT": (group) => count(group.output_tokens),
    COST: (group) => dollars(group.cost_usd),
  });
  const estimated = estimated_usd > 0 ? `, of which ${dollars(estimated_usd)} is estimated for interrupted calls` : "";
  const totals = columns([
    ["Total", dollars(total_usd) + estimated],
    ["Cache saved", dollars(cache_saved_usd)],
    [
      "This month",
      `${dollars(month.spent_usd)} so far, ${dollars(Math.ceil(month.forecast_usd * 100) / 100)} forecast`,
    ],
  ]);
  return `${items.length > 0 ? groups : "No model calls."}\n\n${totals}`;
}

function describeCheck({ agrees, open_holds, items }: CostCheck): string {
  const accounts = table(items, {
    ACCOUNT: (item) => item.agent ?? "(fleet)",
    PERIOD: (item) => item.period,
    SPENT: (item) => dollars(item.account_usd),
    LEDGER: (item) => dollars(item.ledger_usd),
    "": (item) => (item.account_usd === item.ledger_usd ? "" : "differs"),
  });
  const inFlight = open_holds > 0 ? ` (${plural(open_holds, "call")} in flight)` : "";
  const verdict = agrees
    ? "The accounts and the ledger agree."
    : `The accounts and the ledger disagree. The ledger lags slightly behind each call${inFlight}; if this persists, see \`holdfast alerts\`.`;
  return `${accounts}\n\n${verdict}`;
}
