import type { AgentSpec } from "../../../config/agent-spec.ts";
import type { CheckModel } from "../../../config/compile-models.ts";
import { maskedName } from "../../../config/secret-names.ts";
import { fillSecrets, secretNames } from "../../../config/templates.ts";
import { HoldfastError, isHoldfastError } from "../../../contract/errors.ts";
import { ownValue } from "../../../contract/json.ts";
import { BUILTIN_PROVIDERS, isBuiltin, PRESETS } from "../../../contract/presets.ts";
import type { Protocol } from "../../../contract/providers.ts";
import type { Settings } from "../../../contract/settings.ts";
import type { CodeProviders } from "../../../models/code.ts";
import { requireProvider, splitModel } from "../../../models/names.ts";
import { calledModel, type ModelRoute, notConfigured, resolveModelRoute } from "../../../models/route.ts";
import { isRouter } from "../../../models/routers.ts";
import { describeModel } from "../../../models/server-info.ts";
import type { Connection, HttpConnection, Tuning } from "../../../models/types.ts";
import { FREE, findPrice, maxPriceOf, type Price, priceFinder, routedPrice, statedPrice } from "../../budget/prices.ts";
import type { VersionedSettings } from "../../fleet/messages.ts";
import type { Runtime } from "../runtime.ts";

/** What resolving a model depends on, with or without an agent. */
export type ModelDeps = Pick<Runtime, "secrets" | "providers" | "fetch"> & { code: { providers: CodeProviders } };

export interface ResolvedModel {
  /** As it was named, which may be a profile. */
  model: string;
  connection: Connection;
  tuning?: Tuning;
  price: Price;
  settingsRevision: number;
  outageTimeoutS?: number;
  /** Its server should be asked about it: see `withServerInfo`. */
  asksServer: boolean;
  /** No `tool_call_format` is set for it. */
  hasDefaultToolFormat: boolean;
}

/** Where a model is, and what it costs. Throws `provider_not_configured` or `model_unpriced`. */
export async function resolveModel(runtime: Runtime, model: string, spec = runtime.files.spec): Promise<ResolvedModel> {
  try {
    return await resolveWithSettings(runtime, await runtime.fleet.current(), model, spec.scripts);
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    // The owner may have just fixed it.
    return resolveWithSettings(runtime, await runtime.fleet.refresh(), model, spec.scripts);
  }
}

export async function resolveWithSettings(
  deps: ModelDeps,
  { settings, revision }: VersionedSettings,
  model: string,
  scripts: AgentSpec["scripts"] = {},
): Promise<ResolvedModel> {
  const route = resolveModelRoute(model, settings);
  const connection = await connect(deps, route, scripts);
  const price = await priceOf(route, settings, deps.code.providers);
  const hasUnknownWindow = route.isCustom && price.contextWindow === undefined;
  return {
    model,
    connection,
    tuning: price.markup ? { ...route.tuning, maxPrice: maxPriceOf(price) } : route.tuning,
    price,
    settingsRevision: revision,
    outageTimeoutS: route.outageTimeoutS,
    asksServer: route.tuning?.isLocal ?? hasUnknownWindow,
    hasDefaultToolFormat: route.hasDefaultToolFormat,
  };
}

/** Adds what only the model's server knows: its window, and whether it needs its tools as text. */
export async function withServerInfo(deps: Pick<ModelDeps, "fetch">, target: ResolvedModel): Promise<ResolvedModel> {
  const { connection, tuning } = target;
  if (!target.asksServer || !("baseUrl" in connection)) return target;
  const model = splitModel(calledModel(target)).name;
  const isLocal = tuning?.isLocal ?? false;
  const { contextWindow, hasTools } = await describeModel({ connection, model, isLocal, fetch: deps.fetch });
  return {
    ...target,
    connection: { ...connection, contextWindow },
    tuning: hasTools === false && target.hasDefaultToolFormat ? { ...tuning, toolFormat: "auto" } : tuning,
  };
}

/**
 * The agent's `context_window` replaces the listed window of its own model, and can only narrow that of another. Nothing
 * widens the window that a server states.
 */
export function windowOf(
  { model, connection, price }: ResolvedModel,
  spec?: Pick<AgentSpec, "model" | "context_window">,
): number | undefined {
  const own = spec?.context_window;
  const listed = own && model === spec.model ? undefined : price.contextWindow;
  const served = "baseUrl" in connection ? connection.contextWindow : undefined;
  const stated = [own, listed, served].filter((tokens) => tokens !== undefined);
  return stated.length > 0 ? Math.min(...stated) : undefined;
}

/** The window for material that a model has to read in one call. Undefined if it is unknown, or the model cannot be used. */
export async function findWindow(runtime: Runtime, model = runtime.files.spec.model): Promise<number | undefined> {
  const { spec } = runtime.files;
  try {
    return windowOf(await withServerInfo(runtime, await resolveModel(runtime, requireProvider(model))), spec);
  } catch (error) {
    if (isHoldfastError(error)) return spec.context_window;
    throw error;
  }
}

/** What a commit should warn of. A missing key is left to the run, since keys are often set after the first push. */
export async function modelCheckerFor(settings: Settings, inCode: CodeProviders): Promise<CheckModel> {
  const find = await priceFinder();
  return (model) => {
    try {
      const route = resolveModelRoute(model, settings);
      if (priceInCode(route, settings, inCode)) return undefined;
      const { provider } = splitModel(route.model);
      const needsAddress = route.isCustom || !(provider === "scripted" || provider === "remote" || isBuiltin(provider));
      if (needsAddress) addressOf(route);
      usablePrice(route, settings, find(route.model, settings.prices));
      return undefined;
    } catch (error) {
      if (isHoldfastError(error)) return error.message;
      throw error;
    }
  };
}

/** Throws `model_unpriced`. */
async function priceOf(route: ModelRoute, settings: Settings, inCode: CodeProviders): Promise<Price> {
  return (
    priceInCode(route, settings, inCode) ?? usablePrice(route, settings, await findPrice(route.model, settings.prices))
  );
}

/** Undefined unless the provider is in code. What that calls is unknown, so no published price applies to it. */
function priceInCode({ model }: ModelRoute, { prices }: Settings, inCode: CodeProviders): Price | undefined {
  const provider = inCode.get(splitModel(model).provider);
  if (!provider) return undefined;
  const stated = prices[model] ?? provider.prices[model];
  const price = stated && statedPrice(stated);
  if (!price) throw noPrice(model, "has no price");
  return price;
}

function usablePrice({ model, server, tuning }: ModelRoute, { prices }: Settings, found: Price | null): Price {
  const isRouted = server !== undefined && isRouter(splitModel(model).provider, server.base_url);
  if (!isRouted && tuning?.extraBody?.provider && !Object.hasOwn(prices, model))
    throw noPrice(model, "is routed by `extra_body.provider` to hosts that may charge more than its listed price");
  const price = found ?? (tuning?.isLocal ? FREE : null);
  if (!price) throw noPrice(model, "has no price");
  return isRouted ? routedPrice(price) : price;
}

async function connect(deps: ModelDeps, route: ModelRoute, scripts: AgentSpec["scripts"]): Promise<Connection> {
  const { model, server, timeouts } = route;
  const { provider, name } = splitModel(model);
  if (deps.code.providers.has(provider)) return { protocol: "code", provider, timeouts };
  if (provider === "remote") return { protocol: "remote", provider };
  if (provider === "scripted") {
    const script = ownValue(scripts, name);
    if (!script)
      throw notConfigured(`${model} plays the file scripted/${name}.yaml, which this agent does not have. Commit it.`);
    return { protocol: "scripted", provider, script };
  }

  const readSecret = async (secret: string, what: string) => {
    const value = await deps.secrets.read(secret);
    // A key that was read from a file often ends in a line break.
    if (value !== undefined) return value.trim();
    const shown = maskedName(secret);
    const remedy = `Store it with \`holdfast secrets set ${shown}\`, or PUT /v1/secrets/${shown}.`;
    throw notConfigured(`${what} of provider ${provider} is not set. ${remedy}`);
  };
  const isOwnServer = route.isCustom || !isBuiltin(provider);
  const address = isOwnServer ? { ...addressOf(route), apiKey: null } : builtinAddress(deps, provider);
  const apiKey = server?.api_key_secret ? await readSecret(server.api_key_secret, "The key") : address.apiKey;
  if (!isOwnServer && !apiKey) {
    const remedy = `Set ${BUILTIN_PROVIDERS[provider].variable} in the environment or .dev.vars, and start Holdfast again.`;
    throw notConfigured(`${model} needs a key. ${remedy}`);
  }
  const headers =
    server?.headers && (await fillHeaders(server.headers, (name) => readSecret(name, "A header's secret")));
  return { ...address, ...headers, provider, apiKey: apiKey || null, timeouts };
}

function builtinAddress({ providers }: ModelDeps, provider: keyof typeof BUILTIN_PROVIDERS) {
  const { protocol, base_url } = BUILTIN_PROVIDERS[provider];
  const { apiKey, baseUrl } = providers[provider];
  return { protocol, baseUrl: baseUrl || base_url, apiKey: apiKey?.trim() };
}

function addressOf({ model, server }: ModelRoute): { protocol: Protocol; baseUrl: string } {
  const { provider } = splitModel(model);
  if (!server?.protocol)
    throw notConfigured(
      `There is no provider ${provider}. Add it to the settings as \`providers.${provider}\`, with its protocol and base_url, or use a preset: ${[...PRESETS.keys()].join(", ")}.`,
    );
  if (!server.base_url)
    throw notConfigured(`The address of ${provider} differs for each account. Set \`providers.${provider}.base_url\`.`);
  return { protocol: server.protocol, baseUrl: server.base_url };
}

async function fillHeaders(
  templates: Record<string, string>,
  read: (name: string) => Promise<string>,
): Promise<Pick<HttpConnection, "headers" | "secrets">> {
  const names = secretNames(Object.values(templates).join("\n"));
  const values = new Map(await Promise.all(names.map(async (name) => [name, await read(name)] as const)));
  const headers = Object.entries(templates).map(([name, text]) => [name.toLowerCase(), fillSecrets(text, values)]);
  return { headers: Object.fromEntries(headers), secrets: [...values.values()].filter(Boolean) };
}

function noPrice(model: string, why: string): HoldfastError {
  const command = `holdfast settings price ${model} --input N --output N`;
  const remedy = `Set \`prices\` in the settings, in dollars per million tokens: \`${command}\`. For a server on your own hardware, set its provider's \`local\` to true.`;
  return new HoldfastError("model_unpriced", `${model} ${why}, so no cap could be enforced. ${remedy}`);
}

/** Throws `model_unpriced`. */
export const priceOfModel = ({ code }: Pick<Runtime, "code">, model: string, settings: Settings): Promise<Price> =>
  priceOf(resolveModelRoute(model, settings), settings, code.providers);

export async function modelChecker({ fleet, code }: Pick<Runtime, "code" | "fleet">): Promise<CheckModel> {
  const { settings } = await fleet.refresh();
  return modelCheckerFor(settings, code.providers);
}
