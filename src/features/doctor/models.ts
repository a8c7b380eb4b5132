import type { AgentSpec } from "../../config/agent-spec.ts";
import { isHoldfastError } from "../../contract/errors.ts";
import type { Settings } from "../../contract/settings.ts";
import type { AgentHost } from "../../core/index.ts";
import { splitModel } from "../../models/names.ts";
import { fail, failWith, orPass, type Result, warn } from "./finding.ts";
import type { RecentRuns } from "./recent-runs.ts";

type ModelDeps = Pick<AgentHost, "files" | "models">;

function modelsOf({ model, fallback_model, helper_model, review, subagents }: AgentSpec): string[] {
  const named = [model, fallback_model, helper_model, review?.model, ...Object.values(subagents).map((s) => s.model)];
  return [...new Set(named.filter((name) => name !== undefined))];
}

export async function checkProviders(host: ModelDeps, recent: RecentRuns): Promise<Result[]> {
  const models = modelsOf(host.files.spec);
  const problemOf = (model: string) =>
    host.models.resolve(model).then(
      () => [],
      (error: unknown) => (isHoldfastError(error) && error.code === "model_unpriced" ? [] : [failWith(error)]),
    );
  const problems = (await Promise.all(models.map(problemOf))).flat();
  return orPass([...problems, ...refusalsOf(models, recent)], `The provider of ${models.join(", ")} is set up.`);
}

/** A key that is set may still be wrong, revoked or out of credit, which only a call shows. */
function refusalsOf(models: string[], { lastCalls }: RecentRuns): Result[] {
  const retest = "The next call that it answers clears this, and `holdfast doctor --ping` makes one.";
  return [...lastCalls].flatMap(([provider, { run, model, end }]) => {
    if (end.kind !== "model.discarded") return [];
    const refused = `${provider} refused the last call, in run ${run}. ${end.message}`;
    if (end.reason === "account" && models.some((named) => splitModel(named).provider === provider))
      return fail(refused, `Check the key and the account's credit. ${retest}`);
    return end.reason === "rejected" && models.includes(model)
      ? warn(refused, `Check the model's name and options. ${retest}`)
      : [];
  });
}

export async function checkPrices({ files, models }: ModelDeps, settings: Settings): Promise<Result[]> {
  const priceOf = async (model: string) => models.priceOf(model, settings);
  const problems = modelsOf(files.spec).map((model) => priceOf(model).then(() => [], failWith));
  return orPass((await Promise.all(problems)).flat(), "Each model has a price.");
}
