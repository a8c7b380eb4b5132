import { setTimeout as sleep } from "node:timers/promises";
import { sign } from "../features/webhooks/sender.ts";
import { DESKS, TEAMS } from "./agents.ts";
import { cue } from "./tags.ts";

/** Each kind of job, and how many of it there are in a deck. */
const DECK = Object.entries({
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

/** Dealt from shuffled decks, so that even a small storm has every kind of job, plan and cap. */
export function dealJobs({ runs, dice, spenders }) {
  const dealt = {};
  return Array.from({ length: runs }, (_, index) => {
    const tag = `job-${index}`;
    const kind = dice.shuffle(DECK, `deck/${Math.floor(index / DECK.length)}`)[index % DECK.length];
    dealt[kind] = (dealt[kind] ?? 0) + 1;
    const next = (items) => dice.shuffle(items, `order/${kind}`)[dealt[kind] % items.length];
    const agent = kind === "spend" ? next(Object.keys(spenders)) : dice.pick(DESKS, `agent/${tag}`);
    return { tag, kind, agent, plan: next(PLANS), ids: [] };
  });
}

/** Has a job accepted, sometimes by two requests at once, and notes in `job.ids` each id that it was given. */
export async function submit(job, { api, dice, hookKey }) {
  const { tag, agent, plan } = job;
  const post = (path, body) => api.post(path, body, { headers: { "idempotency-key": tag } });
  const start = async (route, body) => (await post(`/v1/agents/${agent}/${route}`, { ...body, wait_s: 0 })).id;
  const run = (plan, options?) => start("runs", { input: cue(tag, plan), ...options });
  const afterMs = dice.below(1500, `stop/${tag}`);

  const send = {
    run: () => run(plan),
    session: () => run(plan, { session: `session-${dice.below(8, `session/${tag}`)}` }),
    spend: () => run(agent === "cap-run" ? "splurge" : dice.pick(["spend", "splurge"], `spend/${tag}`)),
    cancel: () => run(dice.pick([plan, plan, "hang"], `cancel/${tag}`)),
    timeout: () => run(dice.pick([plan, "hang"], `timeout/${tag}`), { timeout_s: 0.1 + afterMs / 1000 }),
    helpers: () =>
      start("helpers", {
        prompts: [0, 1, 2, 3].map((index) => cue(`${tag}.helper${index}`, "answer")),
        max_concurrent: 3,
      }),
    delegations: () =>
      start("delegations", {
        delegations: DESKS.filter((desk) => desk !== agent).map((desk) => ({
          agent: desk,
          input: cue(`${tag}.${desk}`, "notify"),
        })),
      }),
    async webhook() {
      const { text, headers } = await sign("standard", { input: cue(tag, plan) }, { keys: [hookKey], id: tag });
      return (await api.post(`/hooks/${agent}/events`, text, { headers })).run_id;
    },
    async team() {
      const path = `/v1/teams/${dice.pick(TEAMS, `team/${tag}`)}/channels/briefs/messages`;
      return (await post(path, { content: cue(tag, "brief") })).id;
    },
  }[job.kind];

  job.ids.push(...(await Promise.all(dice.chance(0.2, `twice/${tag}`) ? [send(), send()] : [send()])));
  if (job.kind === "cancel") {
    await sleep(afterMs);
    await api.post(`/v1/runs/${job.ids[0]}/cancel`, undefined, { allow: [404] });
  }
}

/** Two files in one commit, sent once: if the process dies first, nobody knows whether it was made. */
export async function commitFiles({ tag, agent }, { api, dice }) {
  const files = {
    [`workspace/${tag}-a.md`]: `First of ${tag}. é🌩`,
    [`workspace/${tag}-b.md`]: `Second of ${tag}.\n`.repeat(dice.pick([1, 1, 10_000], `size/${tag}`)),
  };
  const reply = await api.http.post(`/v1/agents/${agent}/commits`, { files }).catch(() => undefined);
  return { agent, files, acknowledged: reply?.status === 201 };
}

/** The person at the gate approves most payments and nothing else, and clicks twice. */
export async function decideApprovals({ api, dice, approved }) {
  const decide = ({ id, tool, input: { tag } }) => {
    const isYes = tool === "pay" && dice.chance(0.75, `approve/${tag}`);
    if (isYes) approved.add(`${tool} ${tag}`);
    const click = () => api.post(`/v1/approvals/${id}`, { decision: isYes ? "approve" : "deny" }, { allow: [409] });
    return [click(), click()];
  };
  await Promise.all((await api.list("/v1/approvals?status=pending")).flatMap(decide));
}
