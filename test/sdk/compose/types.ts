/** Never executed: `npm run check` compiles it, and fails if type inference breaks. */
import { z } from "zod";
import { type Client, tool } from "../../../src/sdk/client/index.ts";
import {
  ask,
  failsWhen,
  fallback,
  iterate,
  map,
  parallel,
  retry,
  route,
  sequence,
} from "../../../src/sdk/compose/index.ts";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function typeOf<Actual>(value: Actual): { is<Expected>(proof: Same<Actual, Expected>): void };
declare const client: Client;

const agent = client.agent("triage");
const output_schema = z.object({ score: z.string().transform(Number) });

typeOf((await agent.run("Hi", { output_schema })).output_json).is<{ score: number }>(true);
typeOf((await agent.run("Hi", { output_schema: { type: "object" } })).output_json).is<unknown>(true);
const ended = await agent.run("Hi", { output_schema, throwOnFailure: false });
typeOf(ended.output_json).is<unknown>(true);
if (ended.status === "succeeded") typeOf(ended.output_json.score).is<number>(true);
tool({ description: "", input: output_schema, run: ({ score }) => typeOf(score).is<number>(true) });

const grade = ask(agent, { output_schema });
const graded = sequence(
  (id: number) => `Ticket ${id}`,
  retry(failsWhen(grade, ({ score }) => score < 0)),
  async ({ score }) => score > 3,
);
typeOf(await map(graded)([1])).is<boolean[]>(true);

const both = parallel({ grade, text: ask(agent), length: (text: string) => text.length });
typeOf(await both("Hi")).is<{ grade: { score: number }; text: string; length: number }>(true);
typeOf(await sequence(both, ({ grade, length }) => grade.score + length)("Hi")).is<number>(true);
typeOf(await route(ask(agent), { text: ask(agent), length: (text) => text.length })("Hi")).is<string | number>(true);
typeOf(await fallback(ask(agent), () => "Sorry.")("Hi")).is<string>(true);
typeOf(await iterate(ask(agent), { until: (text) => text.length < 80 })("Hi")).is<string>(true);

// @ts-expect-error An agent takes text, and `grade` gives an object.
sequence(grade, ask(agent));
// @ts-expect-error Its steps take text.
await both(1);
// @ts-expect-error The steps of one `parallel` take one input.
parallel({ grade, graded });
