import { readFileSync } from "node:fs";
import { writeEngine } from "../../scripts/sandbox/generate.ts";
import { LIMITS } from "../../src/contract/limits.ts";
import { startInstance } from "./instance.ts";
import { prebuild } from "./launcher.ts";
import { startModelRouter } from "./model-router.ts";

/** Starts the instance behind `sharedHoldfast()`, if a chosen file calls that, with a fleet cap that no test reaches. */
export async function setup(project) {
  // Some tests bundle the Worker themselves.
  await writeEngine();
  const chosen = project.vitest.state.getPaths().map((file) => readFileSync(file, "utf8"));
  const isCalled = (name) => chosen.some((source) => source.includes(`${name}(`));
  if (isCalled("startFaultyHoldfast")) await prebuild("faulty-worker.ts");
  if (!isCalled("sharedHoldfast")) return;

  const provider = await startModelRouter();
  const { url, adminToken, logFile, stop } = await startInstance({
    provider,
    settings: { budget: { daily_usd: LIMITS.capUsd } },
  }).catch(async (error) => {
    await provider.close();
    throw error;
  });

  project.provide("holdfast", { url, adminToken, logFile, modelKey: provider.key });
  return () => stop().then(provider.close);
}
