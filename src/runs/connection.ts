import { FREE, findPrice, type Price, priceFinder, statedPrice } from "../budget/prices.ts";
import { HoldfastError, isHoldfastError } from "../contract/errors.ts";
import { ownValue } from "../contract/json.ts";
import { PRESETS } from "../contract/presets.ts";
import type { Protocol } from "../contract/providers.ts";
import type { Settings } from "../contract/settings.ts";
import type { CodeProviders } from "../models/code.ts";
import { splitModel } from "../models/names.ts";
import { notConfigured, type Route, routeOf } from "../models/route.ts";
import type { Connection, Tuning } from "../models/types.ts";
import type { AgentSpec } from "../spec/agent-spec.ts";
import type { CheckModel } from "../spec/compile-models.ts";
import type { BuiltinProviders, Runtime } from "./runtime.ts";

const BUILTIN: Record<keyof BuiltinProviders, { protocol: Protocol; baseUrl: string; variable: string }> = {
  anthropic: { protocol: "anthropic", baseUrl: "https://api.anthropic.com", variable: "ANTHROPIC_API_KEY" },
  openai: { protocol: "openai-responses", baseUrl: "https://api.openai.com/v1", variable: "OPENAI_API_KEY" },
};

/** Ollama passes a model with such a tag on to its paid service. */
const HOSTED_TAG = /[:-]cloud$/i;

export interface ResolvedModel {
  connection: Connection;
  tuning?: Tuning;
  price: Price;
  settingsRevision: number;
}

/** Where a model is, and what it costs. Throws `provider_not_configured` or `model_unpriced`. */
export async function resolveModel(runtime: Runtime, model: string, spec = runtime.vault.spec): Promise<ResolvedModel> {
  const under = async ({ settings, revision }: { settings: Settings; revision: number }) => {
    const route = routeOf(model, settings);
    const connection = await connect(runtime, route, spec);
    return {
      connection,
      tuning: route.tuning,
      price: await priceOf(route, settings, runtime.code.providers),
      settingsRevision: revision,
    };
  };
  try {
    return await under(await runtime.fleet.current());
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    // The owner may have just mended it.
    return under(await runtime.fleet.refresh());
  }
}

/** What a commit should warn of. A missing key is left to the run, since keys are often set after the first push. */
export async function modelCheckerFor(settings: Settings, inCode: CodeProviders): Promise<CheckModel> {
  const find = await priceFinder();
  return (model) => {
    try {
      const route = routeOf(model, settings);
      if (priceInCode(route, settings, inCode)) return undefined;
      const { provider } = splitModel(route.model);
      const needsEntry =
        route.server !== undefined || !(provider === "scripted" || provider === "remote" || isBuiltin(provider));
      if (needsEntry) addressOf(route);
      usablePrice(route, settings, find(route.model, settings.prices));
      return undefined;
    } catch (error) {
      if (isHoldfastError(error)) return error.message;
      throw error;
    }
  };
}

/** Throws `model_unpriced`. */
export async function priceOf(route: Route, settings: Settings, inCode: CodeProviders): Promise<Price> {
  return (
    priceInCode(route, settings, inCode) ?? usablePrice(route, settings, await findPrice(route.model, settings.prices))
  );
}

/** Undefined unless the provider is in code. Nobody knows what that calls, so no published price applies to it. */
function priceInCode({ model }: Route, { prices }: Settings, inCode: CodeProviders): Price | undefined {
  const provider = inCode.get(splitModel(model).provider);
  if (!provider) return undefined;
  const stated = prices[model] ?? provider.prices[model];
  const price = stated && statedPrice(stated);
  if (!price) throw noPrice(model, "has no price");
  return price;
}

function usablePrice({ model, server, tuning }: Route, { prices }: Settings, found: Price | null): Price {
  if (tuning?.extraBody?.provider && !Object.hasOwn(prices, model))
    throw noPrice(model, "is routed by `extra_body.provider` to hosts that may charge more than its listed price");
  const isFree = server?.isLocal && !HOSTED_TAG.test(model);
  const price = found ?? (isFree ? FREE : null);
  if (!price) throw noPrice(model, "has no price");
  return price;
}

async function connect(
  { secrets, providers, code }: Runtime,
  route: Route,
  { scripts }: AgentSpec,
): Promise<Connection> {
  const { model, server, timeouts } = route;
  const { provider, name } = splitModel(model);
  if (code.providers.has(provider)) return { protocol: "code", provider, timeouts };
  if (provider === "remote") return { protocol: "remote", provider };
  if (provider === "scripted") {
    const script = ownValue(scripts, name);
    if (!script)
      throw notConfigured(`${model} plays the file scripted/${name}.yaml, which this agent does not have. Commit it.`);
    return { protocol: "scripted", provider, script };
  }

  if (!server && isBuiltin(provider)) {
    const { protocol, baseUrl, variable } = BUILTIN[provider];
    const { apiKey, baseUrl: override } = providers[provider];
    if (!apiKey)
      throw notConfigured(
        `${model} needs a key. Set ${variable} in the environment or .dev.vars, and start Holdfast again.`,
      );
    return { protocol, provider, baseUrl: override || baseUrl, apiKey, timeouts };
  }

  const address = addressOf(route);
  const secret = server?.api_key_secret;
  const apiKey = secret === undefined ? null : await secrets.read(secret);
  if (apiKey === undefined)
    throw notConfigured(
      `The key of provider ${provider} is not set. Store it with \`holdfast secrets set ${secret}\`, or PUT /v1/secrets/${secret}.`,
    );
  return { ...address, provider, apiKey, timeouts };
}

function addressOf({ model, server }: Route): { protocol: Protocol; baseUrl: string } {
  const { provider } = splitModel(model);
  if (!server?.protocol)
    throw notConfigured(
      `There is no provider ${provider}. Add it to the settings as \`providers.${provider}\`, with its protocol and base_url, or use a preset: ${[...PRESETS.keys()].join(", ")}.`,
    );
  if (!server.base_url)
    throw notConfigured(`The address of ${provider} differs for each account. Set \`providers.${provider}.base_url\`.`);
  return { protocol: server.protocol, baseUrl: server.base_url };
}

const isBuiltin = (provider: string): provider is keyof BuiltinProviders => Object.hasOwn(BUILTIN, provider);

function noPrice(model: string, why: string): HoldfastError {
  const patch = `{"prices": {"${model}": {"input": ..., "output": ...}}}`;
  const message = `${model} ${why}, so no cap could hold it. PATCH /v1/settings with ${patch} in dollars a million tokens (0 for a local model).`;
  return new HoldfastError("model_unpriced", message);
}
