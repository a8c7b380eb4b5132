import { createHash } from "node:crypto";
import { expect } from "vitest";
import { decide, pending, refund, refundAgent } from "../../core/tools/refund-agent.ts";
import { turns } from "../../support/holdfast.ts";
import { calling } from "../../support/replies.ts";
import { makeTeam } from "../teams/support.ts";
import { sign } from "../webhooks/sender.ts";

export const SECRET = { name: "DESK_TOKEN", value: "marzipan-0123456789" };

const NOTE = {
  type: "user",
  name: "Tea",
  description: "How Zoë takes it",
  confidence: "high",
  sources: ["chat"],
  body: "Darjeeling, no milk. 紅茶 \u2028🍵",
};

/** Gives a deployment something of each thing that it stores, all at rest. `paths` are the reads that show them. */
export async function furnish(holdfast, files = {}) {
  const { http, list } = holdfast;
  const post = async (path, body, options?) => {
    const reply = await http.post(path, body, options);
    expect(reply.status, reply.text).toBeLessThan(300);
    return reply.body;
  };
  await holdfast.settings({ budget: { daily_usd: 7 }, timezone: "Europe/Paris" });
  await http.put(`/v1/secrets/${SECRET.name}`, { value: SECRET.value });
  const reader = await holdfast.token(["read"]);

  const { agent, server } = await refundAgent(holdfast, {
    name: "desk",
    budget: { daily_usd: 2 },
    tool: { headers: { authorization: `Bearer \${secrets.${SECRET.name}}` } },
    schedules: { yearly: { cron: "0 3 1 1 *", input: "Sum up." } },
    webhooks: { tickets: { scheme: "github", secret: SECRET.name } },
    reply: turns(calling("atomic_capture", NOTE), refund(10), "Refunded."),
  });
  const base = "/v1/agents/desk";
  await agent.commit({ "wiki/page.md": "First.\r\n", "wiki/gone.md": "Soon gone.", "wiki/empty.md": "" });
  await agent.commit({ "wiki/page.md": "Second.\0", "wiki/gone.md": null, ...files });

  const keyed = { headers: { "idempotency-key": "first" } };
  const run = await post(`${base}/runs`, { input: "Refund me.", session: "chat" }, keyed);
  const approval = await pending(holdfast, run);
  await decide(holdfast, approval);
  await holdfast.ended(run);
  agent.reply("Anything else?");
  await agent.run("Thanks for the quince.", { session: "chat" });
  await post(`${base}/sessions/chat/fork`, { name: "aside" });
  await post(`${base}/schedules/yearly/run`);
  const { text, headers } = await sign("github", { action: "opened" }, { keys: [SECRET.value] });
  await holdfast.ended((await post("/hooks/desk/tickets", text, { headers })).run_id);
  const changes = [{ summary: "Reword", files: { "wiki/page.md": "Third." } }];
  const proposal = await post(`${base}/proposals`, { title: "Tidy", changes });

  const capped = await holdfast.agent({ name: "capped", budget: { daily_usd: 0 } });
  await capped.run();
  const listener = await holdfast.agent({ name: "listener" }, "AcceptedMail.");
  const team = await makeTeam(holdfast, ["news"], [[listener, { listen: ["news"] }]]);
  const message = await team.post("news", "Extra!");
  await expect.poll(() => team.chain(message)).toMatchObject({ runs: [{ status: "succeeded" }] });
  await team.settled();

  // What reaches the ledger and the index a moment later.
  await expect.poll(async () => (await list("/v1/runs")).filter(({ ended_at }) => ended_at)).toHaveLength(6);
  await expect.poll(() => list(`${base}/search?q=quince&in=sessions`)).not.toEqual([]);
  await expect.poll(async () => (await list("/v1/alerts")).map(({ type }) => type)).toContain("budget.exceeded");

  const versions = await list(`${base}/versions`);
  const [delivery] = await list(`${base}/deliveries`);
  const paths = [
    ..."agents runs approvals schedules teams budget budgets alerts settings tokens"
      .split(" ")
      .map((end) => `/v1/${end}`),
    ..."budget files versions changes notes sessions sessions/chat sessions/aside sessions/chat/export?format=markdown proposals"
      .split(" ")
      .map((end) => `${base}/${end}`),
    ..."schedules schedules/yearly/slots webhooks deliveries search?q=darjeeling search?q=quince&in=sessions"
      .split(" ")
      .map((end) => `${base}/${end}`),
    base,
    `${base}/deliveries/${delivery.id}`,
    ...versions.flatMap(({ id, path, deleted }) => (deleted ? [] : `${base}/files/${path}?version=${id}`)),
    ...["", "/events", "/calls"].map((end) => `/v1/runs/${run.id}${end}`),
    `/v1/approvals/${approval.id}`,
    `/v1/proposals/${proposal.id}`,
    "/v1/costs?group_by=agent&from=2000-01-01&to=2200-01-01",
    ...["", "/changes", "/channels/news/messages", `/chains/${message.chain_id}`].map((end) => team.path + end),
  ];
  return { agent, server, run, reader, team, listener, keyed, paths };
}

/** What each path answers. */
export async function readAll({ http }, paths) {
  const read = async (path) => {
    const { status, body, bytes } = await http.get(path);
    expect(status, path).toBe(200);
    // A forecast follows the clock.
    delete body.month?.forecast_usd;
    return [path, path.includes("/files/") ? createHash("sha256").update(bytes).digest("hex") : body];
  };
  return Object.fromEntries(await Promise.all(paths.map(read)));
}
