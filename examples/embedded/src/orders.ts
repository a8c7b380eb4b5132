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

const ORDERS = new Map([
  ["A-1", { customer: "ada", totalUsd: 40 }],
  ["A-2", { customer: "grace", totalUsd: 900 }],
]);

/** Your app names the session after the customer who has signed in. The model cannot change that. */
function totalOf(order: string, session: string | null): number {
  const found = ORDERS.get(order);
  if (found?.customer !== session) throw new ToolError(`This customer has no order ${order}.`);
  return found.totalUsd;
}

const Order = z.object({ order: z.string().describe("Such as A-1") });

export const findOrder = tool({
  description: "Read an order's total, and whether it has been refunded.",
  input: Order,
  risk: "read_only",
  async run({ order }, { env, session }) {
    return { total_usd: totalOf(order, session), refunded: (await env.REFUNDS.get(order)) !== null };
  },
});

export const refund = tool({
  description: "Refund an order in full.",
  input: Order,
  risk: "external_side_effect",
  idempotent: true,
  async run({ order }, { env, runId, session }) {
    const total = totalOf(order, session);
    await env.REFUNDS.put(order, runId);
    return `Refunded $${total}.`;
  },
});
