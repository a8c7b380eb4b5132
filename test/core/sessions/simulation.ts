import { deepStrictEqual } from "node:assert";
import { expect } from "vitest";
import { compactionStep, noSummaryStep, summaryStep } from "../../../src/core/runs/history/compaction/plan.ts";
import { SessionHistories } from "../../../src/core/runs/history/session-histories.ts";
import { turnRequest } from "../../../src/core/runs/model-call/from-history.ts";
import { RunLog } from "../../../src/core/runs/steps/log.ts";
import { refOf } from "../../../src/core/runs/steps/queries.ts";
import { Texts } from "../../../src/core/runs/steps/texts.ts";
import { encodeRequest, sendRequest } from "../../../src/models/send.ts";
import { uniqueName } from "../../support/names.ts";
import { objectDatabase } from "../../support/object-storage.ts";

/** The first binds its thinking to all that came before it. */
export const TARGETS = [
  { protocol: "anthropic", model: "claude-sonnet-5-6", path: "" },
  { protocol: "openai-responses", model: "gpt-6-luna", path: "/v1" },
  { protocol: "openai-chat", model: "test-model", path: "/v1" },
];

const TOOLS = JSON.stringify([{ name: "lookup", description: "Looks", inputSchema: { type: "object" } }]);
const USAGE = { input_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0, output_tokens: 0 };

/** The real log, history, compaction and adapters, against the model server, with the test in the driver's place. */
export function simulate(server) {
  const db = objectDatabase("agent");
  const log = new RunLog({ db, now: Date.now });
  const [texts, histories] = [new Texts(db), new SessionHistories(log)];
  const tag = uniqueName("tag");
  const script = server.script(tag, "OK.");

  function session(state) {
    const name = uniqueName("session");
    const add = (step) => log.append(state.run, step);
    const create = (request) =>
      log.create({ id: uniqueName("run"), locks: true, deadline: 0 }, { ...request, session: name }, "");
    const history = () => histories.of(state.run);
    const end = (status) => log.update(state.run.record, { status, endedAt: 1 });

    /** Compacts until the request fits, as a run does. */
    function fit({ refusal, summaryFails = false } = {}) {
      const { target, window, run } = state;
      const space = { model: target.model, binding: target.model, window, prompt: 50, maxOutputTokens: 200 };
      for (let rounds = 0; ; rounds++) {
        expect(rounds).toBeLessThan(4);
        const step = compactionStep(history(), {
          steps: run.steps,
          space,
          refusal: rounds ? undefined : refusal,
          maySummarise: true,
        });
        if (!step) return;
        add(step);
        if (step.plan)
          add(
            summaryFails ? noSummaryStep(history(), step.plan) : summaryStep(history(), step.plan, "So far, so good."),
          );
      }
    }

    return {
      state,
      add,
      history,
      fit,

      ask(status = "succeeded") {
        if (state.run) end(status);
        state.input = uniqueName("question");
        state.run = create({ task: { kind: "conversation", input: state.input }, trigger: "api", ancestors: [] });
        state.setup = { prompt: [texts.put(`${tag} ${state.prompt}`)], tools: texts.put(TOOLS), stamp: "" };
        add({ kind: "run.started", setup: state.setup });
      },

      /** `results` has the length of each call's result, or null for one that never came. */
      async turn(reply, results = []) {
        fit();
        const { protocol, model, path } = state.target;
        deepStrictEqual(new SessionHistories(log).of(state.run), history());
        const request = turnRequest(texts, { setup: state.setup, history: history(), model }, protocol);
        const body = encodeRequest(protocol, { ...request, model, maxOutputTokens: 200 });
        const connection = { protocol, provider: "test", baseUrl: server.url + path, apiKey: server.key };

        script.reply = {
          ...reply,
          calls: results.map(() => ({ name: "lookup", input: { q: "a query" }, id: reply.id })),
        };
        const callId = uniqueName("call");
        add({ kind: "model.started", callId, model });
        const outcome = await sendRequest({ connection, body, signal: new AbortController().signal, onEvent() {} });
        expect(script.refusals).toEqual([]);
        expect(script.calls.at(-1).text).toContain(state.input);
        expect(script.calls.at(-1).inputTokens).toBeLessThan(state.window);

        const charge = { usage: outcome.usage ?? USAGE };
        if (outcome.kind === "failed")
          return add({ kind: "model.discarded", callId, model, charge, reason: outcome.fault });
        const turn = add({ kind: "model.ended", callId, model, charge, parts: outcome.parts, stop: outcome.stop });
        for (const [position, length] of results.entries()) {
          if (length !== null)
            add({ kind: "tool.ended", ref: refOf(turn, position), status: "ok", output: "r😀".repeat(length / 3) });
        }
      },

      /** Another session with the same past, in the middle of the same run. */
      branch() {
        const other = session({ ...state });
        for (const head of [...log.recordsOfSession(name, { before: state.run.record.seq })].reverse())
          log.copy(head, { id: uniqueName("run"), session: other.name, owner: other.name });
        other.state.run = other.create(state.run.request);
        for (const { seq: _, at: __, ...step } of state.run.steps.slice(1)) other.add(step);
        return other;
      },
      name,
      create,
    };
  }
  return { session, log, histories };
}
