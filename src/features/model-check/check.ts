import { LRUCache } from "lru-cache";
import { HoldfastError, isHoldfastError } from "../../contract/errors.ts";
import { MINUTE_MS } from "../../contract/limits.ts";
import type { ModelCheck, ModelReport } from "../../contract/model-check.ts";
import {
  budgetFailure,
  type Charge,
  chargeFor,
  defineMethods,
  type FleetAnswer,
  fleetOf,
  fleetWallet,
  formatNanos,
  type HelperHost,
  isThinkingModel,
  type ModelDeps,
  memoize,
  type Platform,
  prepareCall,
  quoteOf,
  type ResolvedModel,
  resolveWithSettings,
  spend,
  THINKING_TOKENS,
  textOf,
  toDollars,
  windowOf,
  withServerInfo,
} from "../../core/index.ts";
import { parseArguments } from "../../models/normalize.ts";
import { sendRequest } from "../../models/send.ts";
import type { CallOutcome, Message, ModelRequest } from "../../models/types.ts";
import { randomId } from "../../storage/ids.ts";

/** The prompt asks for more tokens than this, to check that the server enforces the limit. */
const SHORT_LIMIT = 48;
const TOOL_LIMIT = 512;

const COUNT: Message = { role: "user", text: "Count from 1 to 100, separated by commas." };
const ASK_FOR_TOOL: Message = { role: "user", text: "What is the weather in Paris? Use the get_weather tool." };
const WEATHER_TOOL = {
  name: "get_weather",
  description: "Gets the current weather in a city",
  inputSchema: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
};

/** A local server may have to load the model first. */
const TIMEOUT_MS = { hosted: MINUTE_MS, local: 5 * MINUTE_MS };

interface CheckDeps extends ModelDeps {
  platform: Platform;
}

type CheckRequest = Pick<ModelRequest, "messages" | "tools" | "maxOutputTokens">;

type Call = (request: CheckRequest) => Promise<CallOutcome>;
type Answered = Extract<CallOutcome, { kind: "answered" }>;

const pass = (name: string, message: string): ModelCheck => ({ name, ok: true, message });
const fail = (name: string, message: string): ModelCheck => ({ name, ok: false, message });

/** The check that fails when one of these errors stops the others. */
const CHECK_OF_ERROR: Record<string, string> = {
  provider_not_configured: "provider",
  not_configured: "provider",
  model_unpriced: "price",
  budget_exceeded: "budget",
};

/** Tests all that a run needs from a model, without retries or fallbacks. Stops at a failure that blocks the rest. */
async function checkModel(deps: CheckDeps, model: string): Promise<ModelReport> {
  const checks: ModelCheck[] = [];
  let nanos = 0;
  try {
    const target = await findModel(deps, model);
    checks.push(checkPrice(target));
    const call: Call = async (request) => {
      const { outcome, charge } = await callUnderFleetCap(deps, target, request);
      nanos += charge.nanos;
      return outcome;
    };

    const first = await call({ messages: [COUNT], tools: [], maxOutputTokens: SHORT_LIMIT });
    if (first.kind === "failed") checks.push(fail(first.fault === "account" ? "key" : "provider", first.message));
    else {
      checks.push(pass("key", `${target.connection.provider} accepted the request.`), ...checkReply(first));
      checks.push(describeWindow(target), await checkTools(target, call));
    }
  } catch (error) {
    const name = isHoldfastError(error) ? CHECK_OF_ERROR[error.code] : undefined;
    if (!name || !isHoldfastError(error)) throw error;
    checks.push(fail(name, error.message));
  }
  return { ok: checks.every(({ ok }) => ok), checks, cost_usd: toDollars(nanos) };
}

async function findModel(deps: CheckDeps, model: string): Promise<ResolvedModel> {
  if (/^(scripted|remote)\//.test(model))
    throw new HoldfastError("invalid_request", `${model} has no server to check. Run an agent on it instead.`);
  const current = await fleetOf(deps.platform).currentSettings();
  if (current.settings.paused)
    throw new HoldfastError("conflict", "The fleet is paused, so no model is called. Resume it first.");
  return withServerInfo(deps, await resolveWithSettings(deps, current, model));
}

function checkPrice({ price: { rates, markup } }: ResolvedModel): ModelCheck {
  if (rates.input === 0 && rates.output === 0) return pass("price", "It costs nothing.");
  const listed = `${formatNanos(rates.input)} in and ${formatNanos(rates.output)} out, per million tokens`;
  const hosts = markup ? `, at hosts that charge up to ${markup} times that` : "";
  return pass("price", `It is charged at ${listed}${hosts}.`);
}

function checkReply({ isWhole, usage }: Answered): ModelCheck[] {
  const streaming = isWhole
    ? fail(
        "streaming",
        "The answer came in one piece, so long answers may time out. Turn on streaming in the server or its proxy.",
      )
    : pass("streaming", "The answer was streamed.");
  if (!usage) {
    const remedy = "Turn on usage in the server's streams (`stream_options.include_usage`).";
    return [streaming, fail("usage", `No token counts came back, so each call is charged its worst case. ${remedy}`)];
  }
  const { input_tokens: input, output_tokens: output } = usage;
  return [
    streaming,
    pass("usage", `It reported ${input} tokens in and ${output} out.`),
    output > SHORT_LIMIT
      ? fail(
          "output_limit",
          `It billed ${output} tokens under a limit of ${SHORT_LIMIT}, so a cap cannot hold it. Use another protocol or server.`,
        )
      : pass("output_limit", `It kept to a limit of ${SHORT_LIMIT} tokens.`),
  ];
}

function describeWindow(target: ResolvedModel): ModelCheck {
  const window = windowOf(target);
  const unknown = "Its window is unknown. Set `context_window` in its price, so that history is compacted in time.";
  return pass("context_window", window === undefined ? unknown : `It has a window of ${window} tokens.`);
}

async function checkTools(target: ResolvedModel, call: Call): Promise<ModelCheck> {
  const isText = target.tuning?.toolFormat !== undefined;
  const request = {
    tools: [WEATHER_TOOL],
    maxOutputTokens: TOOL_LIMIT + (isThinkingModel(target) ? THINKING_TOKENS / 4 : 0),
  };
  const asked = await call({ ...request, messages: [ASK_FOR_TOOL] });
  if (asked.kind === "failed") return fail("tools", asked.message);

  const calls = asked.parts.filter((part) => part.type === "tool_call");
  if (!calls.some(({ name, arguments: input }) => name === WEATHER_TOOL.name && parseArguments(input))) {
    const replyText = JSON.stringify(textOf(asked.parts).trim().slice(0, 200).toWellFormed());
    const remedy = isText ? "Use a larger model" : "Set the provider's `tool_call_format` to `auto`";
    return fail(
      "tools",
      `It made no valid call of a tool, and said ${replyText}. ${remedy}, or give its agents \`tools: []\`.`,
    );
  }

  const results = calls.map(({ id }): Message => ({ role: "tool", callId: id, text: "Sunny, 21 °C", isError: false }));
  const messages: Message[] = [ASK_FOR_TOOL, { role: "assistant", parts: asked.parts }, ...results];
  const answered = await call({ ...request, messages });
  if (answered.kind === "failed")
    return fail("tools", `It called a tool, but its result was refused. ${answered.message}`);
  return pass("tools", `It called a tool${isText ? " in its text" : ""} and took the result.`);
}

/** Makes a model call outside any run. It is quoted, held and charged like a run's, but only to the fleet. */
async function callUnderFleetCap(
  { platform, fetch, code: { providers: codeProviders } }: CheckDeps,
  target: ResolvedModel,
  { maxOutputTokens, ...request }: CheckRequest,
): Promise<{ outcome: CallOutcome; charge: Charge }> {
  const call = prepareCall({
    callId: `check/${randomId()}`,
    target,
    maxOutputTokens,
    request: () => ({ ...request, system: [], temperature: 0, cache: false }),
  });
  const quote = quoteOf(call);
  const callS = TIMEOUT_MS[target.tuning?.isLocal ? "local" : "hosted"] / 1000;
  const connection = "timeouts" in call.connection ? { ...call.connection, timeouts: { callS } } : call.connection;
  const { signal } = new AbortController();

  let result: { outcome: CallOutcome; charge: Charge } | undefined;
  const answer = await spend(fleetWallet(platform, { payer: "(model checks)", trigger: "model_check" }), {
    quote,
    async work({ outputTokens, nanos, day }) {
      const heldAt = Date.now();
      const outcome = await sendRequest({ connection, body: call.body, signal, fetch, codeProviders, onEvent() {} });
      result = { outcome, charge: chargeFor({ ...call, outputTokens, heldNanos: nanos }, outcome) };
      return { ...quote, charge: result.charge, day, heldAt };
    },
  });
  return result ?? throwRefusal(answer);
}

function throwRefusal(answer: FleetAnswer): never {
  if (answer.kind === "refused") throw new HoldfastError("budget_exceeded", budgetFailure(answer.shortfall).message);
  if (answer.kind === "wait")
    throw new HoldfastError("budget_exceeded", "Other calls hold what is left of the fleet's cap. Try again soon.");
  throw new HoldfastError("conflict", "The settings changed during the check. Try again.");
}

const reportsOf = memoize((_: HelperHost) => new LRUCache<string, Promise<ModelReport>>({ max: 100 }));

/** A check runs in a `Helper`, so that a caller who hangs up cannot leave its calls unsettled. */
export const checkMethods = defineMethods({
  className: "Helper",
  group: "model-check",
  methods: {
    /** A repeated `key` gets the same report, for as long as the object stays in memory. */
    check(host: HelperHost, model: string, key: string = crypto.randomUUID()) {
      const { ctx, platform, codeProviders } = host;
      const { secrets, providers, fetch } = platform;
      const reports = reportsOf(host);
      const id = `${model} ${key}`;
      const report =
        reports.get(id) ??
        checkModel({ platform, secrets, providers, fetch, code: { providers: codeProviders } }, model);
      reports.set(id, report);
      ctx.waitUntil(report.catch(() => reports.delete(id)));
      return report;
    },
  },
});
