import { closest } from "fastest-levenshtein";
import { HoldfastError } from "../contract/errors.ts";
import { ownValue } from "../contract/json.ts";
import { PRESETS } from "../contract/presets.ts";
import type { ModelOptions, Provider } from "../contract/providers.ts";
import type { Settings } from "../contract/settings.ts";
import { derivedId } from "../storage/ids.ts";
import { qualifyModel, splitModel } from "./names.ts";
import type { Timeouts, Tuning } from "./types.ts";

/** A model name, resolved against the settings. */
export interface ModelRoute {
  /** PROVIDER/NAME, never a profile. */
  model: string;
  /** The provider's entry, filled in from its preset. */
  server?: Provider;
  tuning?: Tuning;
  timeouts: Timeouts;
  outageTimeoutS?: number;
  /** True if the provider's entry sets `protocol`, which makes it neither a preset nor built in. */
  isCustom: boolean;
  hasDefaultToolFormat: boolean;
}

/** A local server sends nothing while it loads a model and processes the prompt. */
const LOCAL_OPTIONS: ModelOptions = { structured_output: true, silence_timeout_s: 30 * 60 };

/** Ollama forwards models with this tag to its paid service. */
const HOSTED_TAG = /[:-]cloud$/i;

export const notConfigured = (message: string) => new HoldfastError("provider_not_configured", message);

/** Throws `provider_not_configured` for a profile that does not exist. */
export function resolveModelRoute(modelName: string, settings: Pick<Settings, "providers" | "profiles">): ModelRoute {
  const profile = findProfile(modelName, settings.profiles);
  const model = (profile && qualifyModel(profile.model)) ?? modelName;
  const server = findProvider(splitModel(model).provider, settings.providers);
  const isLocal = server?.local === true && !HOSTED_TAG.test(model);
  const options: ModelOptions = { ...(server?.local && LOCAL_OPTIONS), ...server, ...profile };
  const extraBody = { ...server?.extra_body, ...profile?.extra_body };
  const tuning: Tuning = {
    model: profile && model,
    server: server?.base_url && derivedId(`${server.protocol} ${server.base_url}`),
    effort: options.reasoning_effort,
    extraBody: Object.keys(extraBody).length > 0 ? extraBody : undefined,
    toolFormat: options.tool_call_format === "native" ? undefined : options.tool_call_format,
    structuredOutput: options.structured_output,
    isLocal: isLocal || undefined,
  };
  return {
    model,
    server,
    tuning: Object.values(tuning).some((value) => value !== undefined) ? tuning : undefined,
    timeouts: { callS: options.timeout_s, silenceS: options.silence_timeout_s },
    outageTimeoutS: options.outage_timeout_s,
    isCustom: ownValue(settings.providers, splitModel(model).provider)?.protocol !== undefined,
    hasDefaultToolFormat: options.tool_call_format === undefined,
  };
}

function findProfile(modelName: string, profiles: Settings["profiles"]) {
  const { provider, name } = splitModel(modelName);
  if (provider !== "profile") return undefined;
  const profile = ownValue(profiles, name);
  if (profile) return profile;
  const names = Object.keys(profiles);
  const hint = names.length > 0 ? ` The nearest is profile/${closest(name, names)}.` : "";
  throw notConfigured(`There is no profile ${name}. Add it to the settings as \`profiles.${name}\`.${hint}`);
}

/** An entry that sets `protocol` inherits nothing, so a preset's key and price never apply to another server. */
function findProvider(provider: string, providers: Settings["providers"]): ModelRoute["server"] {
  const entry = ownValue(providers, provider);
  const preset = entry?.protocol ? undefined : PRESETS.get(provider);
  return preset ? { ...preset, ...entry, protocol: "openai-chat" } : entry;
}

interface TunedModel {
  model: string;
  tuning?: Tuning;
}

/** The model that was actually called, with any profile resolved. */
export const calledModel = ({ model, tuning }: TunedModel): string => tuning?.model ?? model;

/** Two calls with the same value can share signed blocks and token counts. Editing the settings can change it. */
export const modelFingerprint = ({ model, tuning }: TunedModel): string =>
  tuning ? `${model} ${derivedId(JSON.stringify(tuning))}` : model;
