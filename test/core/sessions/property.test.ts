import * as fc from "fast-check";
import { afterAll, expect, test, vi } from "vitest";
import { shorten } from "../../../src/core/runs/history/compaction/cut.ts";
import { SessionHistories } from "../../../src/core/runs/history/session-histories.ts";
import { startModelServer } from "../../support/model-server.ts";
import { simulate, TARGETS } from "./simulation.ts";

const server = await startModelServer();
afterAll(server.close);

const THINKS = { thinking: "Let me see.", text: "Looking." };

const move = fc.record({
  thinking: fc.constantFrom("Let me see.", "Let me see.", undefined),
  text: fc.constantFrom("Looking.", "", " "),
  results: fc.array(fc.constantFrom(0, 90, 3000, 18_000), { maxLength: 4 }),
});

async function play(session, { results, ...reply }) {
  await session.turn(reply, results);
  if (results.length === 0) session.ask();
}

/** Each is done to the session at each position. `rng` is a seeded number. */
const DISRUPTIONS = {
  async "a cancel between parallel calls"(session) {
    await session.turn(THINKS, [90, null, null]);
    session.ask("cancelled");
  },
  "a stream cut inside arguments": (session) => session.turn({ ...THINKS, cut: "arguments" }, [null]),
  async "a turn cut off at its limit"(session) {
    await session.turn({ ...THINKS, usage: { output: 400 } }, [null, null]);
    session.add({ kind: "note", text: "Go on." });
  },
  async "a request that is rejected for good"(session) {
    await session.turn({ error: { status: 400 } });
    session.ask("failed");
  },
  "a change of protocol in mid-run"({ state }, rng) {
    state.target = TARGETS.filter((target) => target !== state.target)[rng % 2];
  },
  "a change of prompt"(session) {
    session.state.prompt = "Be terse.";
    session.ask("cancelled");
  },
  "a message"(session) {
    session.add({ kind: "steering.heard", message: session.add({ kind: "steered", text: "In Dutch." }).seq });
  },
  "a cut at any entry"(session, rng) {
    const newestFirst = session.history().reverse();
    const requests = newestFirst.flatMap((entry, age) => (entry.isRequest ? age : []));
    const cut = {
      keep: rng % (newestFirst.length + 1),
      intact: rng % 3,
      resultChars: 200,
      requests,
      summary: "Earlier.",
    };
    session.add({ kind: "compacted", cut });
  },
  "an emergency compaction": (session, rng) => session.fit({ refusal: "too_long", summaryFails: rng % 2 === 0 }),
  "a far narrower model"({ state }) {
    state.window = 1200;
  },
};

test.each(TARGETS)(
  "after any disruption at any position of a history on $protocol, no request is refused",
  async (target) => {
    const scripts = fc.array(fc.tuple(move, fc.nat()), { minLength: 4, maxLength: 4 });
    await fc.assert(
      fc.asyncProperty(scripts, fc.constantFrom(8000, 100_000), async (moves, window) => {
        const start = { target, window, prompt: "Be kind." };
        const main = simulate(server).session({ ...start });
        main.ask();
        for (const [next, rng] of moves) {
          await play(main, next);
          for (const befall of Object.values(DISRUPTIONS)) {
            const branch = main.branch();
            await befall(branch, rng);
            await branch.turn(THINKS, [3000, 90]);
            // Back as it was, so that the earlier thinking is in question again.
            Object.assign(branch.state, start);
            if (rng % 3 > 0) branch.ask("cancelled");
            await branch.turn(THINKS);
          }
        }
      }),
      { seed: 8, numRuns: Number(process.env.PROPERTY_RUNS ?? 2), endOnFailure: true },
    );
  },
);

test("a result that two cuts shorten is the same as one that is read back and shortened once", async () => {
  const limit = fc.nat(120);
  await fc.assert(
    fc.property(fc.string({ minLength: 20, maxLength: 150, unit: "binary" }), limit, limit, (text, a, b) => {
      expect(shorten(shorten(text, a), b)).toBe(shorten(text, Math.min(a, b)));
    }),
    { seed: 8 },
  );
});

test.each([
  { window: 8000, most: 35, reads: 70 },
  { window: 1_000_000, most: 2, reads: 500 },
])(
  "over 1,000 turns in a window of $window, compaction is rare, and an object that wakes reads only what is still sent",
  ({ window, most, reads }) => {
    const { session, log } = simulate(server);
    const diary = session({ target: TARGETS[0], window, prompt: "" });
    let compactions = 0;
    for (let turn = 0; turn < 1000; turn++) {
      diary.ask();
      diary.fit();
      diary.add({ kind: "model.ended", model: "", parts: [{ type: "text", text: "Noted. ".repeat(50) }], charge: {} });
      compactions += diary.state.run.steps.filter(({ kind }) => kind === "compacted").length;
    }
    expect(compactions).toBeGreaterThan(0);
    expect(compactions).toBeLessThanOrEqual(most);

    const read = vi.spyOn(log, "read");
    expect(new SessionHistories(log).of(diary.state.run)).toEqual(diary.history());
    expect(read.mock.calls.length).toBeLessThan(reads);
  },
);
