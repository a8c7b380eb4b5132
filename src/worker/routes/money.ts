import { stringify } from "csv-stringify/sync";
import type { CostQuery, Costs } from "../../contract/money.ts";
import { checkCosts, sumCosts } from "../../core/ledger/costs.ts";
import { fleetOf, ledgerOf } from "../env.ts";
import { type App, route } from "../http/route.ts";

const COUNTS = ["calls", "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"];
const AMOUNTS = ["cost_usd", "estimated_usd", "cache_saved_usd"];

export function moneyRoutes(app: App): void {
  route(app, "GET /v1/budget", ({ env }) => fleetOf(env).budget(null));

  route(app, "GET /v1/budgets", ({ env, query, caller }) => fleetOf(env).listBudgets(query, caller.agents));

  route(app, "GET /v1/agents/{agent}/budget", ({ env, params }) => fleetOf(env).budget(params.agent));

  route(app, "GET /v1/costs", async ({ env, query, caller }) => {
    const calendar = await fleetOf(env).calendar();
    const costs = await sumCosts(ledgerOf(env), query, { agents: caller.agents, calendar, now: Date.now() });
    return query.format === "csv" ? asCsv(costs, query) : costs;
  });

  route(app, "GET /v1/costs/check", async ({ env }) => checkCosts(ledgerOf(env), await fleetOf(env).spending()));
}

function asCsv({ items }: Costs, { group_by }: CostQuery): Response {
  const csv = stringify(items, {
    header: true,
    columns: [group_by, ...COUNTS, ...AMOUNTS],
    // A name must not become a formula in a spreadsheet, while a negative saving must stay a number.
    escape_formulas: true,
    cast: {
      number: (value, { column }) => ({
        value: value.toFixed(AMOUNTS.includes(String(column)) ? 9 : 0),
        escape_formulas: false,
      }),
    },
  });
  return new Response(csv, {
    headers: { "content-type": "text/csv; charset=utf-8", "content-disposition": 'attachment; filename="costs.csv"' },
  });
}
