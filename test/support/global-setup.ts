import { LIMITS } from "../../src/contract/limits.ts";
import { startInstance } from "./instance.ts";
import { startModelRouter } from "./model-router.ts";

/** Starts the instance behind `sharedHoldfast()`, with a fleet cap that no test reaches. */
export async function setup(project) {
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
