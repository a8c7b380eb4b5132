import { createHoldfast } from "holdfast";
import { Hono } from "hono";
import { canned } from "./canned.ts";
import { cardNumbers } from "./card-numbers.ts";
import { findOrder, refund } from "./orders.ts";

const holdfast = createHoldfast({
  basePath: "/holdfast",
  tools: { find_order: findOrder, refund },
  plugins: [cardNumbers],
  providers: { canned },
});

const app = new Hono<{ Bindings: Cloudflare.Env }>();
app.get("/", (c) => c.text("The shop is open."));
app.all("/holdfast/*", (c) => holdfast.fetch(c.req.raw, c.env, c.executionCtx));

export const { Agent, Feed, Fleet, Helper, Notifier, Runner, Team } = holdfast.objects;

export default { fetch: app.fetch, queue: holdfast.queue, scheduled: holdfast.scheduled, email: holdfast.email };
