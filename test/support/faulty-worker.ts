/**
 * The real Worker, with a checkpoint wherever its parts talk to each other, and a clock that can be moved. Each
 * checkpoint asks the test (see checkpoints.ts), which may hold it up, fail it, or change the jobs that go to the Queue.
 */
import { HoldfastError } from "../../src/contract/errors.ts";
import worker, { Agent as RealAgent, Fleet as RealFleet, Team as RealTeam } from "./production-worker.ts";

export * from "./production-worker.ts";

const realNow = Date.now;
let aheadMs = 0;
Date.now = () => realNow() + aheadMs;

async function checkpoint(env, place, subject, value = null) {
  const response = await fetch(env.CHECKPOINTS_URL, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ place, subject, value }),
  });
  if (!response.ok) throw new Error(`The test failed "${place}".`);
  return (await response.json()).value;
}

async function around(env, place, subject, work) {
  const refusal = await checkpoint(env, `before ${place}`, subject);
  if (refusal?.code) throw new HoldfastError(refusal.code, refusal.message);
  const result = await work();
  await checkpoint(env, `after ${place}`, subject);
  return result;
}

/** Alarms fire by the real clock. */
function withMovedAlarm(ctx) {
  const setAlarm = ctx.storage.setAlarm.bind(ctx.storage);
  ctx.storage.setAlarm = (time) => setAlarm(time - aheadMs);
  return ctx;
}

const checkedQueue = (env, owner) => ({
  async sendBatch(messages) {
    const bodies = messages.map(({ body }) => body);
    const sent = await checkpoint(env, "jobs", owner, bodies);
    if (sent.length > 0) await env.JOBS.sendBatch(sent.map((body) => ({ body })));
  },
});

export class Fleet extends RealFleet {
  constructor(ctx, env) {
    super(withMovedAlarm(ctx), env);
  }

  hold(call) {
    return around(this.env, "hold", call.request.asks[0].id, () => super.hold(call));
  }

  receive(messages) {
    const ids = messages.flatMap(({ closes = [] }) => closes.map(({ id }) => id));
    return around(this.env, "close", ids.join(), () => super.receive(messages));
  }
}

export class Agent extends RealAgent {
  constructor(ctx, env) {
    const { LEDGER } = env;
    const { name } = ctx.id;
    super(withMovedAlarm(ctx), {
      ...env,
      LEDGER: {
        prepare: (query) => LEDGER.prepare(query),
        batch: (statements) => around(env, "ledger", name, () => LEDGER.batch(statements)),
      },
      JOBS: checkedQueue(env, name),
    });
  }

  async sweep(settings) {
    await checkpoint(this.env, "sweep", this.ctx.id.name);
    super.sweep(settings);
  }
}

export class Team extends RealTeam {
  constructor(ctx, env) {
    super(withMovedAlarm(ctx), { ...env, JOBS: checkedQueue(env, ctx.id.name) });
  }
}

export default {
  ...worker,
  async fetch(request, env, context) {
    if (new URL(request.url).pathname !== "/test/clock") return worker.fetch(request, env, context);
    aheadMs = (await request.json()).now - realNow();
    return new Response();
  },
};
