/**
 * The real Worker, under the Cloudflare limits that local workerd does not enforce: the size of a row, one write per
 * second to an R2 key, and the subrequests and D1 queries of one invocation. workerd enforces the others itself, as
 * production.test.ts shows.
 */
import { env } from "cloudflare:workers";
import worker, * as real from "../../src/index.ts";
import { limitedObject, withLimits } from "./allowance.ts";

const ROW_BYTES = 2_000_000;
const realNow = Date.now;

const guarded = new WeakSet();

/** Calls `check` before each call of a method. It patches the prototype, so it applies to every object of the isolate. */
function guard(instance, name, check) {
  const prototype = Object.getPrototypeOf(instance);
  if (guarded.has(prototype)) return;
  guarded.add(prototype);
  const method = prototype[name];
  prototype[name] = function (...args) {
    check(...args);
    return method.apply(this, args);
  };
}

function checkRow(values) {
  const sizeOf = (value) => (typeof value === "string" ? Buffer.byteLength(value) : (value?.byteLength ?? 0));
  // An upsert binds each value twice.
  if ([...new Set(values)].reduce((bytes, value) => bytes + sizeOf(value), 0) > ROW_BYTES)
    throw new Error("string or blob too big: SQLITE_TOOBIG");
}

function guardObject(ctx) {
  guard(ctx.storage.sql, "exec", (_query, ...values) => checkRow(values));
  guard(ctx.storage.kv, "put", (key, value) => checkRow([key, JSON.stringify(value)]));
  return ctx;
}

export const Feed = limitedObject(real.Feed);
export const Helper = limitedObject(real.Helper);
export const Notifier = limitedObject(real.Notifier);
export const Runner = limitedObject(real.Runner);
export const Team = limitedObject(real.Team);

export class Agent extends limitedObject(real.Agent) {
  constructor(ctx, env) {
    super(guardObject(ctx), env);
  }

  overstep(name) {
    return OVERSTEPS[name](this.env);
  }
}

export class Fleet extends limitedObject(real.Fleet) {
  constructor(ctx, env) {
    super(guardObject(ctx), env);
  }
}

guard(env.LEDGER.prepare(""), "bind", (...values) => checkRow(values));

const writtenAt = new Map();
guard(env.BLOBS, "put", (key) => {
  if (realNow() - writtenAt.get(key) < 1000)
    throw new Error("put: Reduce your concurrent request rate for the same object. (10058)");
  writtenAt.set(key, realNow());
});

const times = (count, make) => Array.from({ length: count }, make);
const select = ({ LEDGER }, what, ...values) =>
  LEDGER.prepare(`select ${what}`)
    .bind(...values)
    .all();

/** Each exceeds one limit, or sends a newer release's message. D1 and the objects have the same SQLite. */
const OVERSTEPS = {
  parameters: (env) => select(env, `1 in (${times(101, () => "?")})`, ...times(101, () => 1)),
  pattern: (env) => select(env, "'' like ?", "x".repeat(51)),
  statement: (env) => select(env, `'${"x".repeat(100_000)}'`),
  row: (env) => select(env, "length(?)", "x".repeat(ROW_BYTES + 1)),
  "object-row": (env) => env.FLEET.getByName("fleet").raise({ message: "x".repeat(ROW_BYTES) }),
  queries: (env) => times(1001, () => env.LEDGER.prepare("select 1")),
  subrequests(env) {
    const fleet = env.FLEET.getByName("fleet");
    times(10_001, () => fleet.hold);
  },
  "object-queries": (env) => env.AGENTS.getByName("queries").overstep("queries"),
  "object-subrequests": (env) => env.AGENTS.getByName("subrequests").overstep("subrequests"),
  message: (env) => env.JOBS.send("x".repeat(128_001)),
  messages: (env) => env.JOBS.sendBatch(times(101, () => ({ body: "" }))),
  key: (env) => env.BLOBS.put("x".repeat(1025), ""),
  writes: (env) => env.BLOBS.put("twice", "").then(() => env.BLOBS.put("twice", "")),
  call: (env) => env.FLEET.getByName("fleet").missingAgents(["x".repeat(2 ** 25)]),
  "newer-fleet": (env) => env.FLEET.getByName("fleet").receive([{ kind: "newer" }]),
  "newer-agent": (env) => env.AGENTS.getByName("older").receive("older", [{ kind: "newer" }]),
  "newer-notifier": (env) => env.NOTIFIER.getByName("notifier").receive([{ kind: "newer" }]),
};

async function overstep(name, bindings) {
  try {
    await OVERSTEPS[name](bindings);
    return new Response("Allowed.");
  } catch (error) {
    return new Response(error.message);
  }
}

const handlers = {
  ...worker,
  fetch(request, bindings, context) {
    const [, name] = request.url.split("/test/overstep/");
    return name ? overstep(name, bindings) : worker.fetch(request, bindings, context);
  },
};

export default Object.fromEntries(
  Object.entries(handlers).map(([name, handle]) => [
    name,
    (event, bindings, context) => handle(event, withLimits(bindings), context),
  ]),
);
