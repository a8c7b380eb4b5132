import { jobOf, parseTag, SCHEDULED } from "./tags.ts";

const nanos = (usd) => Math.round(usd * 1e9);
const usd = (nanos) => `$${nanos / 1e9}`;
const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const billOf = (calls) => sum(calls, (call) => call.nanos);
const endingOf = (run) => JSON.stringify([run?.status, run?.ended_at]);
const tagOf = (run) => parseTag(run.input)?.tag;

/** Each invariant yields a description of each violation. */
const INVARIANTS = {
  *"ended-once"(evidence) {
    yield* oneRunEach(evidence);
    yield* oneEndEach(evidence);
    yield* noStepRepeated(evidence);
  },

  *"within-limit"({ jobs, calls, cappedAgents }) {
    const callsByJob = Map.groupBy(calls, ({ tag }) => jobOf(tag));
    for (const [agent, { limit }] of Object.entries(cappedAgents)) {
      const group = jobs.filter((job) => job.agent === agent);
      for (const [payer, paid] of Map.groupBy(group, ({ tag }) => (limit.scope === "job" ? tag : agent))) {
        const bill = sum(paid, ({ tag }) => billOf(callsByJob.get(tag) ?? []));
        if (bill > nanos(limit.usd)) yield `${payer} was billed ${usd(bill)}, and its limit is $${limit.usd}`;
      }
    }
  },

  *"ledger-covers-bill"({ jobs, calls, ledger, costs, accounts }) {
    const callsByJob = Map.groupBy(calls, ({ tag }) => jobOf(tag));
    const jobByRun = new Map(jobs.map(({ tag, ids }) => [ids[0], tag]));
    const roots = ledger.filter((run) => !run.parent_run_id);
    const runsByJob = Map.groupBy(roots, (run) => jobByRun.get(run.id) ?? jobOf(tagOf(run) ?? run.id));
    for (const job of new Set([...callsByJob.keys(), ...runsByJob.keys()])) {
      const runs = runsByJob.get(job) ?? [];
      const [bill, recorded] = [billOf(callsByJob.get(job) ?? []), sum(runs, (run) => nanos(run.cost_usd))];
      const isEstimated = runs.some((run) => run.cost_estimated);
      if (isEstimated ? recorded < bill : recorded !== bill)
        yield `${job} was billed ${usd(bill)}, but the ledger has ${usd(recorded)}`;
    }

    const [bill, total, estimated] = [billOf(calls), nanos(costs.total_usd), nanos(costs.estimated_usd)];
    if (bill > total || bill < total - estimated)
      yield `the bill is ${usd(bill)}, and the ledger has ${usd(total)}, of which ${usd(estimated)} is estimated`;
    if (!accounts.agrees) yield "the accounts and the ledger disagree";
  },

  *"effects-once"({ effects, runs }) {
    const done = Map.groupBy(effects, ({ tool, tag }) => `${tool} ${tag}`);
    for (const [effect, { length }] of done) if (length > 1) yield `${effect} happened ${length} times`;
    for (const { name, input, status } of runs.flatMap((run) => run.tool_calls)) {
      const isClaimed = status === "ok" && ["pay", "notify", "upsert"].includes(name);
      if (isClaimed && !done.has(`${name} ${input.tag}`)) yield `${name} ${input.tag} is "ok", and never happened`;
    }
  },

  *"effects-approved"({ effects }) {
    for (const { tool, tag, approved } of effects) if (tool === "pay" && !approved) yield `pay ${tag} had no approval`;
  },

  *"commits-kept"({ commits, files: stored }) {
    for (const { agent, files, acknowledged } of commits) {
      const read = (path) => stored[`${agent}/files/${path}`];
      const paths = Object.keys(files);
      if (!acknowledged && paths.every((path) => read(path) === undefined)) continue;
      for (const path of paths) if (read(path) !== files[path]) yield `${path} of ${agent} does not read back`;
    }
  },

  *"no-open-hold"({ accounts, budgets }) {
    if (accounts.open_holds > 0) yield `${accounts.open_holds} holds are open`;
    for (const { agent, daily } of budgets) if (daily.held_usd !== 0) yield `${agent} holds $${daily.held_usd}`;
  },

  /** Failing every run would satisfy all of the above. A history corrupted by a crash shows up as a refused request. */
  *"failures-explained"({ runs, jobs, cappedAgents, kills, refusals }) {
    const jobByTag = new Map(jobs.map((job) => [job.tag, job]));
    for (const run of runs) {
      const job = jobByTag.get(jobOf(tagOf(run) ?? "")) ?? {};
      const causes = {
        budget_exceeded: job.agent in cappedAgents,
        cancelled: job.kind === "cancel" || run.parent_run_id,
        timed_out: job.kind === "timeout",
        too_many_attempts: kills >= 3,
        provider_error: run.cost_estimated || /429|529/.test(run.error?.message),
      };
      if (run.error && !causes[run.error.code]) yield `${run.id} failed with ${run.error.code}: ${run.error.message}`;
    }
    for (const refusal of refusals) yield `the provider refused a request: ${refusal}`;
  },
};

/** Every accepted request has exactly one run, and there are no other runs. */
function* oneRunEach({ jobs, slots, runs }) {
  const ids = new Set(runs.map(({ id }) => id));
  const accepted = [
    ...jobs.filter(({ kind }) => kind !== "team"),
    ...Object.entries(slots).map(([at, ids]) => ({ tag: `the slot at ${at}`, ids })),
  ];
  for (const { tag, ids: runIds } of accepted) {
    if (new Set(runIds).size > 1) yield `${tag} was given the runs ${runIds.join(" and ")}`;
    if (!ids.has(runIds[0])) yield `${tag} was accepted as ${runIds[0]}, which is gone`;
  }

  const known = new Set(accepted.flatMap(({ ids }) => ids));
  for (const { id, trigger, parent_run_id, children } of runs) {
    if (!parent_run_id && trigger !== "channel" && !known.has(id))
      yield `no request accounts for the ${trigger} run ${id}`;
    for (const child of children) if (!ids.has(child.id)) yield `the child ${child.id} of ${id} is gone`;
  }

  // A batch has no tag of its own.
  const conversations = runs.filter((run) => !run.results && tagOf(run) !== SCHEDULED);
  const byTag = Map.groupBy(conversations, tagOf);
  for (const [tag, { length }] of byTag) if (length > 1) yield `${tag} has ${length} runs`;

  const expected = jobs.filter(({ kind }) => kind === "team").map(({ tag }) => tag);
  for (const run of conversations) {
    const hasSent = run.tool_calls.some(({ name, status }) => name === "send_channel" && status === "ok");
    if (hasSent) expected.push(`${tagOf(run)}.draft`);
    if (run.agent === "editor" && run.status === "succeeded") expected.push(`${tagOf(run)}.print`);
  }
  for (const tag of expected) if (!byTag.has(tag)) yield `the message ${tag} started no run`;
}

/** Every source reports the same ending for a run, and a successful run's output is a complete provider answer. */
function* oneEndEach({ runs, ledger, observedEndings, calls }) {
  const recorded = new Map(ledger.map((run) => [run.id, run]));
  const answers = new Set(calls.filter(({ state }) => state === "answered").map(({ text }) => text));
  for (const run of runs) {
    const { id, status, waiting } = run;
    if (!run.ended_at) yield `${id} is still ${status}${waiting ? `: ${waiting.message}` : ""}`;
    for (const other of [recorded.get(id), observedEndings[id] ?? run]) {
      if (endingOf(other) !== endingOf(run)) yield `${id} ended as ${endingOf(run)} and as ${endingOf(other)}`;
    }
    for (const { status, output } of run.results ?? [run]) {
      if (status === "succeeded" && !answers.has(output))
        yield `${id} succeeded with ${output}, which the provider never sent`;
    }
  }
}

/** An answer may be asked for again only if the process died before it had stored it. */
function* noStepRepeated({ calls }) {
  for (const [tag, group] of Map.groupBy(calls, (call) => call.tag)) {
    if (tag === SCHEDULED) continue;
    for (const [index, call] of group.slice(1).entries()) {
      const last = group[index];
      const isRepeat = call.turn === last.turn && call.generation === last.generation && last.state === "answered";
      if (call.turn < last.turn || isRepeat) yield `turn ${call.turn} of ${tag} was finished, but requested again`;
    }
  }
}

export const findViolations = (evidence) =>
  Object.entries(INVARIANTS).flatMap(([invariant, check]) =>
    Array.from(check(evidence), (detail) => ({ invariant, detail })),
  );

export function countsOf({ jobs, runs, calls, effects, commits, costs, kills, faults }) {
  const byStatus = Object.groupBy(runs, ({ status }) => status);
  return {
    jobs: jobs.length,
    kills,
    faults,
    runs: runs.length,
    ...Object.fromEntries(
      ["succeeded", "failed", "skipped", "cancelled", "timed_out"].map((end) => [end, byStatus[end]?.length ?? 0]),
    ),
    model_calls: calls.length,
    effects: effects.length,
    approved: effects.filter(({ approved }) => approved).length,
    commits: commits.filter(({ acknowledged }) => acknowledged).length,
    bill_usd: (billOf(calls) / 1e9).toFixed(6),
    ledger_usd: costs.total_usd.toFixed(6),
    estimated_usd: costs.estimated_usd.toFixed(6),
  };
}
