import { closest } from "fastest-levenshtein";
import { HoldfastError } from "../contract/errors.ts";
import { ownValue } from "../contract/json.ts";
import { PRESETS } from "../contract/presets.ts";
import type { ModelOptions, Provider } from "../contract/providers.ts";
import type { Settings } from "../contract/settings.ts";
import { derivedId } from "../storage/ids.ts";
import { qualifyModel, splitModel } from "./names.ts";
import type { Timeouts, Tuning } from "./types.ts";

/** What the settings make of a model's name. */
export interface Route {
  /** PROVIDER/NAME, never a profile. */
  model: string;
  /** The provider's entry, filled in from its preset. */
  server?: Provider;
  tuning?: Tuning;
  timeouts: Timeouts;
  outageTimeoutS?: number;
  /** Its provider's entry has a protocol of its own, so it is neither a preset nor built in. */
  isCustom: boolean;
  hasDefaultToolFormat: boolean;
}

/** A local server says nothing while it loads a model and reads the prompt. */
const LOCAL_OPTIONS: ModelOptions = { structured_output: true, silence_timeout_s: 30 * 60 };

/** Ollama passes a model with such a tag on to its paid service. */
const HOSTED_TAG = /[:-]cloud$/i;

export const notConfigured = (message: string) => new HoldfastError("provider_not_configured", message);

/** Throws `provider_not_configured` for a profile that does not exist. */
export function routeOf(named: string, settings: Pick<Settings, "providers" | "profiles">): Route {
  const profile = profileOf(named, settings.profiles);
  const model = (profile && qualifyModel(profile.model)) ?? named;
  const server = serverOf(splitModel(model).provider, settings.providers);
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

function profileOf(named: string, profiles: Settings["profiles"]) {
  const { provider, name } = splitModel(named);
  if (provider !== "profile") return undefined;
  const profile = ownValue(profiles, name);
  if (profile) return profile;
  const names = Object.keys(profiles);
  const hint = names.length > 0 ? ` The nearest is profile/${closest(name, names)}.` : "";
  throw notConfigured(`There is no profile ${name}. Add it to the settings as \`profiles.${name}\`.${hint}`);
}

/** An entry with a protocol stands alone, so a preset's key and price never follow a name to some other server. */
function serverOf(provider: string, providers: Settings["providers"]): Route["server"] {
  const entry = ownValue(providers, provider);
  const preset = entry?.protocol ? undefined : PRESETS.get(provider);
  return preset ? { ...preset, ...entry, protocol: "openai-chat" } : entry;
}

interface Tuned {
  model: string;
  tuning?: Tuning;
}

/** The model that a call really went to. */
export const calledModel = ({ model, tuning }: Tuned): string => tuning?.model ?? model;

/** Equal for two calls if the signed blocks and the token count of one hold for the other. Settings can be edited. */
export const bindingOf = ({ model, tuning }: Tuned): string =>
  tuning ? `${model} ${derivedId(JSON.stringify(tuning))}` : model;
