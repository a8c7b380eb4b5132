import * as fc from "fast-check";
import { expect, test } from "vitest";
import { endpoints } from "../../src/contract/routes.ts";
import { pending, refund, refundAgent } from "../core/tools/refund-agent.ts";
import { startHoldfast, turns } from "../support/holdfast.ts";

// An instance of its own, since a walk with the admin token pauses the fleet and deletes what it finds.
const holdfast = await startHoldfast();
const document = (await holdfast.http.get("/openapi.json")).body;
const routes = Object.entries(document.paths).flatMap(([path, operations]) =>
  Object.entries(operations).map(([verb, operation]) => {
    const name = `${verb.toUpperCase()} ${path}`;
    return { name, method: verb.toUpperCase(), path, operation, ...endpoints[name] };
  }),
);
const guarded = routes.filter(({ scopes }) => scopes !== "open");

const PRIVATE = "marzipan";
const SCOPES = ["read", "run", "write", "approve", "runner"];

/** An agent with something private in each of its parts, and a function that fills in a route's path for it. */
async function populatedAgent() {
  const { agent } = await refundAgent(holdfast, {
    description: PRIVATE,
    schedules: { nightly: { cron: "0 3 1 1 *", input: PRIVATE } },
    reply: turns(refund(10, { note: PRIVATE }), "Done."),
  });
  const base = `/v1/agents/${agent.name}`;
  await agent.commit({ "wiki/page.md": PRIVATE });
  const run = await agent.run(PRIVATE, { session: "chat" });
  const ids = {
    runs: run.id,
    goals: run.id,
    approvals: (await pending(holdfast, run)).id,
    versions: (await holdfast.http.get(`${base}/versions`)).body.items[0].id,
    alerts: (await holdfast.http.get(`/v1/alerts?agent=${agent.name}`)).body.items[0]?.id,
  };
  const named = { agent: agent.name, session: "chat", name: "nightly", path: "wiki/page.md", position: "0" };
  const fillPath = (path) =>
    path.replace(/([\w-]+)\/\{(\w+)\}/g, (_, kind, param) => {
      return `${kind}/${named[param] ?? ids[kind] ?? (param === "id" ? `${agent.name}.1` : "some")}`;
    });
  return { agent, run, fillPath };
}

function send({ method }, url, body, token?) {
  return holdfast.http.send(method, url, method === "GET" ? undefined : body, { token });
}

/** The routes whose reply is not as `isRight` wants it. */
async function exceptions(list, request, isRight) {
  const wrong = [];
  for (const route of list) {
    const reply = await request(route);
    if (!isRight(reply, route)) wrong.push(`${route.name}: ${reply.status} ${reply.text.slice(0, 200)}`);
  }
  return wrong;
}

/** A route that learns its agent from an id checks the body first, so these need one that passes. */
const BODIES = {
  "POST /v1/approvals/{id}": { decision: "approve" },
  "POST /v1/runs/{id}/messages": { input: "Hi" },
  "POST /v1/runs/{id}/review": { decision: "accept" },
  "POST /v1/runs/{id}/case": { name: "some" },
  "POST /v1/remote-calls/{id}": { text: "Hi" },
  "POST /v1/alerts/{id}/snooze": { duration_s: 60 },
};

test("no token, too weak a scope and another agent's token read and change nothing, on any route", async () => {
  const { agent, run, fillPath } = await populatedAgent();
  const as = (tokenFor) => async (route) =>
    send(route, fillPath(route.path), BODIES[route.name] ?? {}, await tokenFor(route));
  const refusedWith =
    (...statuses) =>
    ({ status, text }) =>
      statuses.includes(status) && !text.includes(PRIVATE);

  expect(
    await exceptions(
      guarded,
      as(() => null),
      refusedWith(401),
    ),
  ).toEqual([]);

  const tokens = new Map();
  const lacking = ({ scopes }) => SCOPES.filter((scope) => !scopes.includes(scope));
  const closed = guarded.filter((route) => lacking(route).length > 0);
  for (const key of new Set(closed.map((route) => lacking(route).join())))
    tokens.set(key, await holdfast.token(key.split(",")));
  expect(
    await exceptions(
      closed,
      as((route) => tokens.get(lacking(route).join()).token),
      refusedWith(403),
    ),
  ).toEqual([]);

  const { token } = await holdfast.token(SCOPES, [(await holdfast.agent()).name]);
  const keepsOut = (reply, { path }) =>
    /\{(agent|id)\}/.test(path)
      ? refusedWith(403, 404)(reply)
      : reply.status < 500 && !reply.text.includes(PRIVATE) && !reply.text.includes(agent.name);
  expect(
    await exceptions(
      guarded,
      as(() => token),
      keepsOut,
    ),
  ).toEqual([]);
  expect(await holdfast.read(run)).toMatchObject({ status: "waiting" });
});

test("no body, query or path parameter gets a 500, a secret or a stack", async () => {
  const secrets = [(await holdfast.secret()).value, holdfast.adminToken, holdfast.model.key, "worker.js:"];
  const { fillPath } = await populatedAgent();
  const odd = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom("", "\0", "\ud800", "__proto__", "' OR 1=1 --", "%", "../..", "9".repeat(400), -1, 1e308),
  );
  const filled = (names) =>
    fc.record(Object.fromEntries(names.map((name) => [name, odd])), { requiredKeys: [], noNullPrototype: true });
  const escaped = (value) =>
    encodeURIComponent((typeof value === "string" ? value : JSON.stringify(value)).toWellFormed());

  const faults = [];
  const deletionsLast = routes.toSorted((a, b) => Number(a.method === "DELETE") - Number(b.method === "DELETE"));
  for (const [seed, route] of deletionsLast.entries()) {
    const { parameters = [], requestBody } = route.operation;
    const fields = Object.keys(requestBody?.content["application/json"]?.schema.properties ?? {});
    const queries = parameters.filter((parameter) => parameter.in === "query").map(({ name }) => name);
    const parts = fc.record({ body: filled(fields), query: filled(queries), last: odd });

    for (const [index, { body, query, last }] of (await fc.sample(parts, { seed, numRuns: 5 })).entries()) {
      const path = index === 0 ? route.path.replace(/\{\w+\}(?!.*\{)/, () => `x${escaped(last)}`) : route.path;
      const search = Object.entries(query).map(([name, value]) => `${name}=${escaped(value)}`);
      const url = `${fillPath(path)}?${search.join("&")}`;
      // These would wait for a run that waits for a person.
      if (index > 0 && (route.path.endsWith("{id}/events") || "wait_s" in query)) continue;
      const { status, text } = await send(route, url, index === 1 ? escaped(last) : JSON.stringify(body));
      if (status >= 500 || secrets.some((secret) => text.includes(secret)))
        faults.push(`${route.method} ${url} ${JSON.stringify(body)}: ${text}`);
    }
  }
  expect(faults).toEqual([]);
});
