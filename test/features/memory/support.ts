import { stringify } from "yaml";
import { calling } from "../../core/tools/calling.ts";

/** A note as a person would write it. */
export const note = (name, body, fields = {}) => `---\n${stringify({ name, ...fields })}---\n${body}\n`;

export const fact = (name, body, more = {}) => ({
  type: "user",
  name,
  description: `About ${name}`,
  confidence: "high",
  sources: ["chat"],
  body,
  ...more,
});

export const capture = (name, body, more) => ["atomic_capture", fact(name, body, more)];
export const write = (path, content) => ["write_file", { path, content }];
export const read = (path) => ["read_file", { path }];

/** An agent, with its routes for memory. */
export async function keeperOf(holdfast, config = {}, files = {}) {
  const agent = await holdfast.agent(config, "OK.", files);
  const base = `/v1/agents/${agent.name}`;
  const list = (route, query) => holdfast.list(`${base}/${route}?${new URLSearchParams(query)}`);
  return {
    ...agent,
    base,
    list,
    search: (q, more = {}) => list("search", { q, ...more }),
    found: async (q, more = {}) => (await list("search", { q, ...more })).map((hit) => hit.path ?? hit.run_id),
    versions: (path) => list("versions", { path }),
    /** A run that makes these calls. `received` is all that its model was sent. */
    async act(calls, options = {}) {
      agent.reply(calls.length > 0 ? calling(...calls) : "OK.");
      const run = await agent.run("Go.", options);
      const { text, system, results } = agent.calls.at(-1);
      return { ...run, received: text, system, results: results.slice(results.length - calls.length) };
    },
  };
}
