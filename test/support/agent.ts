import { stringify } from "yaml";
import { ApiError } from "../../src/sdk/client/index.ts";
import { MODELS } from "./instance.ts";
import { newTag } from "./model-router.ts";
import { uniqueName } from "./names.ts";

/** Creates an agent for one test. `config` is its agent.yaml, and may have a `name`; `files` go in the same commit. */
export async function createAgent({ client, model, commit, config, reply, files }) {
  const { name = uniqueName("agent"), ...keys } = config;
  const params = { agent: name };
  const cue = newTag(model);
  const script = model.script(cue, reply);

  function configure(changes, otherFiles = {}) {
    Object.assign(keys, changes);
    const instructions = [cue, keys.instructions].filter(Boolean).join("\n");
    return commit(name, { "agent.yaml": stringify({ model: MODELS.anthropic, ...keys, instructions }), ...otherFiles });
  }
  await configure({}, files).catch((error) => {
    throw new Error(`The agent was refused: ${JSON.stringify(error.details ?? error.message)}`, { cause: error });
  });

  const post = (body) => client.request("POST /v1/agents/{agent}/runs", { params, body });

  return {
    name,
    cue,
    /** Waits for the run's end, or for `wait_s`. */
    run: (input = "Go.", options = {}) => post({ input, ...options }),
    /** Returns the run as soon as it is accepted. */
    start: (input = "Go.", options = {}) => post({ input, wait_s: 0, ...options }),
    /** Each prompt gets the cue on a line after it. */
    helpers: (prompts, options = {}) =>
      client.request("POST /v1/agents/{agent}/helpers", {
        params,
        body: { prompts: prompts.map((prompt) => `${prompt}\n${cue}`), ...options },
      }),

    commit: (changed, options?) => commit(name, changed, options),
    /** Commits agent.yaml again with these top-level keys replaced. */
    configure,
    budget: () => client.request("GET /v1/agents/{agent}/budget", { params }),
    /** The file's text, or null if there is none. */
    async file(path) {
      try {
        const response = await client.raw("GET /v1/agents/{agent}/files/{path}", { params: { ...params, path } });
        return Buffer.from(await response.arrayBuffer()).toString();
      } catch (error) {
        if (error instanceof ApiError && error.code === "not_found") return null;
        throw error;
      }
    },

    /** The model server's record of this agent, with `counts`, `refusals` and `bytesPerToken`. */
    script,
    calls: script.calls,
    called: script.called,
    /** What the provider charges, in nano-dollars. */
    bill: script.bill,
    billUsd: () => script.bill() / 1e9,
    reply(next) {
      script.reply = next;
    },
  };
}
