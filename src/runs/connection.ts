import { findPrice, type Price } from "../budget/prices.ts";
import { HoldfastError, isHoldfastError } from "../contract/errors.ts";
import type { Protocol, Settings } from "../contract/settings.ts";
import { splitModel } from "../models/names.ts";
import type { Connection } from "../models/types.ts";
import type { BuiltinProviders, Runtime } from "./runtime.ts";

const BUILTIN: Record<keyof BuiltinProviders, { protocol: Protocol; baseUrl: string; variable: string }> = {
  anthropic: { protocol: "anthropic", baseUrl: "https://api.anthropic.com", variable: "ANTHROPIC_API_KEY" },
  openai: { protocol: "openai-responses", baseUrl: "https://api.openai.com/v1", variable: "OPENAI_API_KEY" },
};

export interface ResolvedModel {
  connection: Connection;
  price: Price;
  settingsRevision: number;
}

/** Where a model is, and what it costs. Throws `provider_not_configured` or `model_unpriced`. */
export async function resolveModel(runtime: Runtime, model: string): Promise<ResolvedModel> {
  const under = async ({ settings, revision }: { settings: Settings; revision: number }) => ({
    connection: await connect(runtime, model, settings),
    price: priceOf(model, settings),
    settingsRevision: revision,
  });
  try {
    return await under(await runtime.fleet.current());
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    // The owner may have just mended it.
    return under(await runtime.fleet.refresh());
  }
}

/** What a commit should warn of. A missing key is left to the run, since keys are often set after the first push. */
export function modelProblem(model: string, settings: Settings): string | undefined {
  const { provider } = splitModel(model);
  const isKnown = provider === "scripted" || isBuiltin(provider) || Object.hasOwn(settings.providers, provider);
  if (!isKnown) return noProvider(provider).message;
  return findPrice(model, settings.prices) ? undefined : noPrice(model).message;
}

function priceOf(model: string, settings: Settings): Price {
  const price = findPrice(model, settings.prices);
  if (!price) throw noPrice(model);
  return price;
}

async function connect({ vault, secrets, providers }: Runtime, model: string, settings: Settings): Promise<Connection> {
  const { provider, name } = splitModel(model);
  if (provider === "scripted") {
    const script = Object.hasOwn(vault.spec.scripts, name) ? vault.spec.scripts[name] : undefined;
    if (!script)
      throw notConfigured(`${model} plays the file scripted/${name}.yaml, which this agent does not have. Commit it.`);
    return { protocol: "scripted", provider, script };
  }

  const entry = Object.hasOwn(settings.providers, provider) ? settings.providers[provider] : undefined;
  if (entry) {
    const secret = entry.api_key_secret;
    const apiKey = secret === undefined ? null : await secrets.read(secret);
    if (apiKey === undefined)
      throw notConfigured(`The key of provider ${provider} is not set. Store it with PUT /v1/secrets/${secret}.`);
    return { protocol: entry.protocol, provider, baseUrl: entry.base_url, apiKey };
  }

  if (!isBuiltin(provider)) throw noProvider(provider);
  const { protocol, baseUrl, variable } = BUILTIN[provider];
  const { apiKey, baseUrl: override } = providers[provider];
  if (!apiKey)
    throw notConfigured(
      `${model} needs a key. Set ${variable} in the environment or .dev.vars, and start Holdfast again.`,
    );
  return { protocol, provider, baseUrl: override || baseUrl, apiKey };
}

const isBuiltin = (provider: string): provider is keyof BuiltinProviders => Object.hasOwn(BUILTIN, provider);

const notConfigured = (message: string) => new HoldfastError("provider_not_configured", message);

const noProvider = (provider: string) =>
  notConfigured(
    `There is no provider ${provider}. Add it to the settings as \`providers.${provider}\`, with its protocol and base_url.`,
  );

function noPrice(model: string): HoldfastError {
  const patch = `{"prices": {"${model}": {"input": ..., "output": ...}}}`;
  const message = `${model} has no price, so no cap could hold it. PATCH /v1/settings with ${patch} in dollars a million tokens (0 for a local model).`;
  return new HoldfastError("model_unpriced", message);
}
