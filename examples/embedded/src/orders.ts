import { ToolError, tool } from "holdfast";
import { z } from "zod";

// `wrangler types` writes this for you.
declare global {
  namespace Cloudflare {
    interface Env {
      REFUNDS: KVNamespace;
    }
  }
}

const TOTALS_USD = new Map([
  ["A-1", 40],
  ["A-2", 900],
]);

const Order = z.object({ order: z.string().describe("Such as A-1") });

export const findOrder = tool({
  description: "Read an order's total, and whether it has been refunded.",
  input: Order,
  risk: "read_only",
  async run({ order }, { env }) {
    if (!TOTALS_USD.has(order)) throw new ToolError(`There is no order ${order}.`);
    return { total_usd: TOTALS_USD.get(order), refunded: (await env.REFUNDS.get(order)) !== null };
  },
});

export const refund = tool({
  description: "Refund an order in full.",
  input: Order,
  risk: "external_side_effect",
  idempotent: true,
  async run({ order }, { env, runId }) {
    if (!TOTALS_USD.has(order)) throw new ToolError(`There is no order ${order}.`);
    await env.REFUNDS.put(order, runId);
    return `Refunded $${TOTALS_USD.get(order)}.`;
  },
});
