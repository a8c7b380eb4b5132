import { randomBytes, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../src/cli/paths.ts";
import { pushFolder } from "../../src/cli/push/push-folder.ts";
import type { Decision } from "../../src/contract/approvals.ts";
import { signedHeaders } from "../../src/features/webhooks/signatures.ts";
import type { Client } from "../../src/sdk/client/index.ts";
import { openShop } from "./shop.ts";
import { teach } from "./teach.ts";
import { runNewsroom } from "./team.ts";

/** Scripts are free, so the demo makes up prices: dollars a million tokens. */
const PRICES = {
  hello: { input: 1, output: 5 },
  support: { input: 15, output: 60 },
  briefing: { input: 5, output: 25 },
  researcher: { input: 3, output: 15 },
};

const example = (...path: string[]) => join(ROOT, "examples", ...path);

/** Really runs the examples, and leaves some things undone, so that each page has something to show. */
export async function fill(client: Client): Promise<{ briefingRunId: string }> {
  const key = `whsec_${randomBytes(24).toString("base64")}`;
  for (const [name, value] of Object.entries({ SHOP_URL: await openShop(), TICKET_SECRET: key })) {
    await client.request("PUT /v1/secrets/{name}", { params: { name }, body: { value } });
  }
  const prices = Object.fromEntries(Object.entries(PRICES).map(([name, price]) => [`scripted/${name}`, price]));
  await client.request("PATCH /v1/settings", { body: { prices, budget: { daily_usd: 2, monthly_usd: 40 } } });
  for (const agent of Object.keys(PRICES)) await pushFolder({ client, agent, dir: example(agent) });

  const run = (agent: string, input: string, session?: string) =>
    client.request("POST /v1/agents/{agent}/runs", { params: { agent }, body: { input, session } });
  const commit = (agent: string, message: string, files: Record<string, string>) =>
    client.request("POST /v1/agents/{agent}/commits", { params: { agent }, body: { files, message } });
  const fire = (name: string) =>
    client.request("POST /v1/agents/{agent}/schedules/{name}/run", { params: { agent: "briefing", name }, body: {} });

  /** Follows a ticket's run to its end, or to an approval if it has no decision for that. */
  async function ticket(number: number, text: string, decision?: Decision): Promise<void> {
    const body = { ticket: number, customer: `customer-${number}`, text };
    const sent = { id: randomUUID(), timestamp: String(Math.floor(Date.now() / 1000)) };
    const headers = signedHeaders("standard", key, { ...sent, body: Buffer.from(JSON.stringify(body)) });
    const params = { agent: "support", webhook: "tickets" };
    const { run_id } = await client.request("POST /hooks/{agent}/{webhook}", { params, body, headers });
    for await (const { event, data } of client.events(run_id ?? "")) {
      if (event !== "approval.requested") continue;
      if (!decision) return;
      const body: Decision = data.tool === "atomic_capture" ? { decision: "approve" } : decision;
      await client.request("POST /v1/approvals/{id}", { params: { id: data.id }, body });
    }
  }

  await teach(client);
  await runNewsroom(client);
  await run("hello", "Hello! I run a small kitchenware shop.", "first-visit");
  await run("hello", "What do you remember?", "first-visit");
  await ticket(311, "Where is order 1057?");
  await ticket(312, "Is there a discount for a café?", { decision: "approve", answer: "Offer 15% from 50 pieces." });
  await ticket(313, "My teapot came broken.", { decision: "deny", reason: "Ask for a photo first." });
  await ticket(313, "Here is a photo of the broken lid.", { decision: "approve" });

  const note = { agent: "support", path: "memory/decision_wholesale_discount.md" };
  const text = await (await client.raw("GET /v1/agents/{agent}/files/{path}", { params: note })).text();
  await commit("support", "Raise the discount", { [note.path]: text.replace("15% from 50", "20% from 50") });

  // The script writes no file for this input, so its review escalates it.
  const evening = '  evening:\n    cron: "0 19 * * *"\n    timezone: Europe/Paris\n    input: Sum up the day.\n';
  const settings = readFileSync(example("briefing", "agent.yaml"), "utf8") + evening;
  await commit("briefing", "Add an evening summary", { "agent.yaml": settings });
  await fire("evening");
  const briefing = await fire("morning");

  await ticket(314, "We run a café. Do you have a wholesale price?");
  await ticket(315, "Order 1042: the teapot's lid is cracked.");

  const { daily } = await client.request("GET /v1/agents/{agent}/budget", { params: { agent: "briefing" } });
  const tight = `daily_usd: ${(daily.spent_usd * 1.15).toFixed(3)}`;
  await commit("briefing", "Lower the daily cap", { "agent.yaml": settings.replace("daily_usd: 1", tight) });
  return { briefingRunId: briefing.id };
}
