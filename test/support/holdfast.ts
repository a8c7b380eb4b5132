/**
 * The real Holdfast, in workerd, with a model server as its provider.
 *
 *   const holdfast = await sharedHoldfast();           // at the top of the file; one instance for all files
 *
 *   test("an agent answers", async () => {
 *     const agent = await holdfast.agent({ max_steps: 2 }, "Hello.");   // agent.yaml's keys, the model's reply
 *     expect(await agent.run("Hi")).toMatchObject({ status: "succeeded", output: "Hello." });
 *     expect((await agent.budget()).daily.spent_usd).toBe(agent.billUsd());
 *   });
 *
 * Tests that kill it, or change the fleet's settings or count on its totals, `await startHoldfast()` instead, at the
 * top of the file or inside a test. It is stopped with that file or test, and adds `restart()`, `kill()`, `start()`.
 * `startFaultyHoldfast()` can also hold up, fail or repeat the messages between the objects, and move the clock.
 *
 * holdfast   agent(config?, reply?, files?), commit(name, files), ended(run), events(run), seen(run, event), read(run),
 *            cancel(run), token(scopes, agents?), secret(value?), receiver(answer?), cron(), cli(args), log(),
 *            list(path), waiting(run, reason), settings(patch),
 *            http (raw, see http.ts), client (typed), model (see model-server.ts), url, adminToken
 * agent      name, cue, run(input?, options?), start(...), helpers(prompts, options?), commit(files), configure(changes),
 *            file(path), budget(); and its side of the model server: calls, called(n), bill(), billUsd(), reply(next)
 *
 * A request finds its reply by the cue in the agent's instructions. Helpers have no instructions, so a prompt that a
 * scripted `ask_helpers` sends must contain `agent.cue`. Hold things up with `gate()` and wait with `expect.poll`; never sleep.
 * A failed test prints what the Worker logged while it ran.
 */
import { existsSync, readFileSync, statSync } from "node:fs";
import { afterAll, beforeEach, inject, onTestFinished, TestRunner } from "vitest";
import { startCheckpoints } from "./checkpoints.ts";
import { createHandle } from "./handle.ts";
import { startInstance } from "./instance.ts";
import { startModelServer } from "./model-server.ts";

export { gate } from "./gate.ts";
export { MODELS } from "./instance.ts";
export { never, sequence, turns } from "./model-server.ts";

export async function sharedHoldfast() {
  const shared = inject("holdfast");
  if (!shared) throw new Error("Call sharedHoldfast() in the test file itself: global-setup.ts looks for it there.");
  const model = await startModelServer({ key: shared.modelKey });
  manage(shared, () => model.close());
  return createHandle({ ...shared, model });
}

/** `env` adds to the Worker's variables, and `settings` is patched in. */
export async function startHoldfast(options = {}) {
  const model = await startModelServer();
  const instance = await startInstance({ ...options, provider: model });
  const { state, start, kill } = instance;
  let stopping: Promise<void> | undefined;
  const stop = () => (stopping ??= instance.stop().then(model.close));
  manage(instance, stop);

  /** `kill -9`, and a start on the same port and state. */
  const restart = () => kill().then(start);
  return { ...createHandle({ ...instance, model }), state, start, kill, restart, stop };
}

/** As `startHoldfast`, around faulty-worker.ts. It adds `checkpoints` (see checkpoints.ts) and `setClock(time)`. */
export async function startFaultyHoldfast(options = {}) {
  const checkpoints = await startCheckpoints();
  (TestRunner.getCurrentTest() ? onTestFinished : afterAll)(checkpoints.close);
  const holdfast = await startHoldfast({
    ...options,
    worker: "faulty-worker.ts",
    env: { ...options.env, CHECKPOINTS_URL: checkpoints.url },
  });
  const setClock = (time) => holdfast.http.post("/test/clock", { now: new Date(time).getTime() });
  return { ...holdfast, checkpoints, setClock };
}

/** Ties an instance to the test that is running, or else to the file. */
function manage({ logFile }, stop) {
  const logFrom = (offset) => (existsSync(logFile) ? readFileSync(logFile).toString("utf8", offset) : "");
  function reportIfFailed({ task }, offset) {
    if (task.result?.state === "fail" && logFrom(offset)) console.error(`Holdfast logged:\n${logFrom(offset)}`);
  }

  if (TestRunner.getCurrentTest()) {
    onTestFinished(stop);
    onTestFinished((context) => reportIfFailed(context, 0));
  } else {
    afterAll(stop);
    beforeEach(() => {
      const offset = statSync(logFile, { throwIfNoEntry: false })?.size;
      onTestFinished((context) => reportIfFailed(context, offset));
    });
  }
}
