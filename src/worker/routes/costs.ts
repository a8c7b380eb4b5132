import { stringify } from "csv-stringify/sync";
import type { CostQuery, Costs } from "../../contract/money.ts";
import { checkCosts, fleetOf, type RouteHandlers, sumCosts } from "../../core/index.ts";

const COUNTS = ["calls", "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"];
const AMOUNTS = ["cost_usd", "estimated_usd", "cache_saved_usd"];

export const costRoutes: RouteHandlers = {
  "GET /v1/budget": ({ platform }) => fleetOf(platform).budget(null),

  "GET /v1/budgets": ({ platform, query, caller }) => fleetOf(platform).listBudgets(query, caller.agents),

  "GET /v1/agents/{agent}/budget": ({ platform, params }) => fleetOf(platform).budget(params.agent),

  "GET /v1/costs": async ({ platform, query, caller }) => {
    const calendar = await fleetOf(platform).calendar();
    const costs = await sumCosts(platform.ledger, query, { agents: caller.agents, calendar, now: Date.now() });
    return query.format === "csv" ? asCsv(costs, query) : costs;
  },

  "GET /v1/costs/check": async ({ platform }) => checkCosts(platform.ledger, await fleetOf(platform).spending()),
};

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
