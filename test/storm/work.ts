import { setTimeout as sleep } from "node:timers/promises";
import { sign } from "../features/webhooks/sender.ts";
import { GENERALISTS, TEAMS } from "./agents.ts";
import { formatTag } from "./tags.ts";

/** Each kind of job, and how many of it there are in one round. */
const JOB_MIX = Object.entries({
  run: 8,
  session: 2,
  webhook: 3,
  spend: 4,
  helpers: 1,
  delegations: 1,
  cancel: 2,
  timeout: 1,
  team: 1,
}).flatMap(([kind, count]) => Array(count).fill(kind));

const PLANS = ["answer", "pay", "notify", "upsert", "write", "helpers", "delegate"];

/** Draws jobs from shuffled rounds, so that even a small storm has every kind of job, plan and cap. */
export function generateJobs({ runs, rng, cappedAgents }) {
  const countByKind = {};
  return Array.from({ length: runs }, (_, index) => {
    const tag = `job-${index}`;
    const kind = rng.shuffle(JOB_MIX, `deck/${Math.floor(index / JOB_MIX.length)}`)[index % JOB_MIX.length];
    countByKind[kind] = (countByKind[kind] ?? 0) + 1;
    const next = (items) => rng.shuffle(items, `order/${kind}`)[countByKind[kind] % items.length];
    const agent = kind === "spend" ? next(Object.keys(cappedAgents)) : rng.pick(GENERALISTS, `agent/${tag}`);
    return { tag, kind, agent, plan: next(PLANS), ids: [] };
  });
}

/** Submits a job, sometimes twice concurrently, and records each returned id in `job.ids`. */
export async function submit(job, { api, rng, hookKey }) {
  const { tag, agent, plan } = job;
  const post = (path, body) => api.post(path, body, { headers: { "idempotency-key": tag } });
  const start = async (route, body) => (await post(`/v1/agents/${agent}/${route}`, { ...body, wait_s: 0 })).id;
  const run = (plan, options?) => start("runs", { input: formatTag(tag, plan), ...options });
  const afterMs = rng.below(1500, `stop/${tag}`);

  const send = {
    run: () => run(plan),
    session: () => run(plan, { session: `session-${rng.below(8, `session/${tag}`)}` }),
    spend: () => run(agent === "cap-run" ? "splurge" : rng.pick(["spend", "splurge"], `spend/${tag}`)),
    cancel: () => run(rng.pick([plan, plan, "hang"], `cancel/${tag}`)),
    timeout: () => run(rng.pick([plan, "hang"], `timeout/${tag}`), { timeout_s: 0.1 + afterMs / 1000 }),
    helpers: () =>
      start("helpers", {
        prompts: [0, 1, 2, 3].map((index) => formatTag(`${tag}.helper${index}`, "answer")),
        max_concurrent: 3,
      }),
    delegations: () =>
      start("delegations", {
        delegations: GENERALISTS.filter((generalist) => generalist !== agent).map((generalist) => ({
          agent: generalist,
          input: formatTag(`${tag}.${generalist}`, "notify"),
        })),
      }),
    async webhook() {
      const { text, headers } = await sign("standard", { input: formatTag(tag, plan) }, { keys: [hookKey], id: tag });
      return (await api.post(`/hooks/${agent}/events`, text, { headers })).run_id;
    },
    async team() {
      const path = `/v1/teams/${rng.pick(TEAMS, `team/${tag}`)}/channels/briefs/messages`;
      return (await post(path, { content: formatTag(tag, "brief") })).id;
    },
  }[job.kind];

  job.ids.push(...(await Promise.all(rng.chance(0.2, `twice/${tag}`) ? [send(), send()] : [send()])));
  if (job.kind === "cancel") {
    await sleep(afterMs);
    await api.post(`/v1/runs/${job.ids[0]}/cancel`, undefined, { allow: [404] });
  }
}

/** Two files in one commit, sent once: if the process dies first, nobody knows whether it was made. */
export async function commitFiles({ tag, agent }, { api, rng }) {
  const files = {
    [`workspace/${tag}-a.md`]: `First of ${tag}. é🌩`,
    [`workspace/${tag}-b.md`]: `Second of ${tag}.\n`.repeat(rng.pick([1, 1, 10_000], `size/${tag}`)),
  };
  const reply = await api.http.post(`/v1/agents/${agent}/commits`, { files }).catch(() => undefined);
  return { agent, files, acknowledged: reply?.status === 201 };
}

/** Approves most payments and denies everything else. Sends each decision twice. */
export async function decideApprovals({ api, rng, approved }) {
  const decide = ({ id, tool, input: { tag } }) => {
    const isApproved = tool === "pay" && rng.chance(0.75, `approve/${tag}`);
    if (isApproved) approved.add(`${tool} ${tag}`);
    const send = () => api.post(`/v1/approvals/${id}`, { decision: isApproved ? "approve" : "deny" }, { allow: [409] });
    return [send(), send()];
  };
  await Promise.all((await api.list("/v1/approvals?status=pending")).flatMap(decide));
}
