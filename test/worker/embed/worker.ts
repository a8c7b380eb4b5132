/** An embedding Worker whose tools, plugin and provider each ask the test's server what to do. */
import { env as variables } from "cloudflare:workers";
import { z } from "zod";
import { createHoldfast, ToolError, tool } from "../../../src/worker/embed/index.ts";

async function ask(path, payload, { env, signal, stream, ...call }) {
  const response = await fetch(env.TEST_URL + path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ ...call, payload }),
    signal,
  });
  const { streams = [], throws, refuses, hangs, gives } = await response.json();
  for (const text of streams) stream(text);
  if (throws) throw new Error(throws);
  if (refuses) throw new ToolError(refuses);
  return hangs ? new Promise(() => {}) : gives;
}

const Payment = z.object({
  amount: z.number().refine((amount) => amount !== 13, "is unlucky"),
  currency: z.string().default("EUR"),
});
const asking = (name, options) =>
  tool({
    description: "Asks the test.",
    input: Payment,
    run: (input, call) => ask(`/${name}`, input, call),
    ...options,
  });

/** Only agents whose names begin so are put to the test's server. */
const watching = (event, call) => (event.agent.startsWith("watched") ? ask("/plugin", event, call) : undefined);
const POINTS = ["run_start", "before_model", "after_model", "before_tool", "after_tool", "run_end"];

const { objects, ...handlers } = createHoldfast({
  tools: {
    look: asking("look", { risk: "read_only" }),
    pay: asking("pay", { risk: "external_side_effect", fingerprint: variables.RELEASE }),
    put: asking("put", { risk: "reversible_write", idempotent: true }),
    hurried: asking("hurried", { risk: "reversible_write", timeoutS: 0.05 }),
    unrated: asking("unrated"),
    ...(variables.RELEASE === "1" && { retired: asking("retired") }),
  },
  plugins: [
    {
      name: "meddler",
      hooks: {
        before_tool(event) {
          event.input.amount = "changed in place";
        },
      },
    },
    // With `after_model`, no answer is streamed, so the first release leaves those points out.
    {
      name: "watcher",
      hooks: Object.fromEntries(
        POINTS.filter((point) => variables.RELEASE === "2" || point === "before_tool").map((point) => [
          point,
          watching,
        ]),
      ),
    },
  ],
  providers: {
    // A preset's name: the code wins, and the preset's prices do not apply.
    groq: { prices: { own: { input: 1, output: 2 } }, call: (request, call) => ask("/model", request, call) },
  },
});

export const { Agent, Feed, Fleet, Helper, Notifier, Runner, Team } = objects;
export default handlers;
