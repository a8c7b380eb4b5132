import * as z from "zod";
import type { AgentSpec } from "../../config/agent-spec.ts";
import { matchesGlob } from "../../config/glob.ts";
import type { HookPoint, HookSpec } from "../../config/keys/hooks.ts";
import { secretNotSet } from "../../config/secret-names.ts";
import { fillSecrets } from "../../config/templates.ts";
import { messageOf } from "../../contract/errors.ts";
import { KIB } from "../../contract/limits.ts";
import { parseOrThrow } from "../../contract/validation.ts";
import type { JsonObject } from "../../models/types.ts";
import { toText } from "../files/changes.ts";
import { fetchBounded } from "./fetch.ts";
import { MAX_OUTPUT_CHARS } from "./output.ts";
import { hideSecrets, readSecrets, type SecretValues } from "./secrets.ts";
import { signatureHeaders } from "./signature.ts";
import type { ToolContext } from "./tool.ts";

const MAX_REPLY_CHARS = 512 * KIB;

const BaseReply = z.strictObject({
  action: z.enum(["allow", "deny", "ask"]).default("allow"),
  reason: z.string().max(2000).optional(),
});

/** What a hook may answer at each point. An unknown field is a failure, so that `{"acton": "deny"}` does not allow. */
const REPLIES = {
  run_start: BaseReply.extend({ input: z.string().optional() }),
  before_model: BaseReply.extend({ note: z.string().optional() }),
  after_model: BaseReply.extend({ output: z.string().optional() }),
  before_tool: BaseReply.extend({ input: z.record(z.string(), z.unknown()).optional() }),
  after_tool: BaseReply.extend({ output: z.string().max(MAX_OUTPUT_CHARS).optional() }),
  run_end: BaseReply.extend({ output: z.string().optional() }),
} satisfies Record<HookPoint, z.ZodType>;

/** The combined answer of a point's hooks. `allow` only means that they do not object: the policy still decides. */
export interface HookVerdict extends z.infer<typeof BaseReply> {
  change: { input?: string | JsonObject; note?: string; output?: string };
}

export interface HookEvent extends JsonObject {
  hook: HookPoint;
  tool?: string;
}

/** Sends an event to a plugin, and returns its answer. It stops waiting when `signal` aborts or the time is up. */
export type AskPlugin = (event: HookEvent, occasion: Pick<ToolContext, "key" | "signal">) => Promise<unknown>;

/** Runs the body of a JavaScript function of `event`, and returns its result. */
export type RunScript = (body: string, event: HookEvent) => Promise<unknown>;

/** `key` identifies the invocation, and is the same if it is repeated after a crash. */
export interface HookContext extends Pick<ToolContext, "spec" | "key" | "fetch" | "signal" | "now" | "readSecret"> {
  plugins: ReadonlyMap<string, AskPlugin>;
  runScript: RunScript | undefined;
}

export function hooksAt({ hooks = [] }: Partial<Pick<AgentSpec, "hooks">>, point: HookPoint, tool = ""): HookSpec[] {
  return hooks.filter(({ at, tools }) => at === point && (tools?.some((glob) => matchesGlob(glob, tool)) ?? true));
}

/** Sends an event to its hooks in order. Each sees the changes of those before it, and one that fails denies. */
export async function runHooks(event: HookEvent, context: HookContext): Promise<HookVerdict> {
  let verdict: HookVerdict = { action: "allow", change: {} };
  let secrets: SecretValues = new Map();
  for (const hook of hooksAt(context.spec, event.hook, event.tool)) {
    try {
      secrets = await readSecrets(context.spec, context.readSecret);
      const text = await callHook(hook, { ...event, ...verdict.change }, { ...context, secrets });
      const { action, reason, ...change } = readReply(event.hook, hideSecrets(text, secrets));
      if (action === "deny") return { action, reason, change: {} };
      verdict = { ...(action === "ask" ? { action, reason } : verdict), change: { ...verdict.change, ...change } };
    } catch (error) {
      context.signal.throwIfAborted();
      return {
        action: "deny",
        reason: `${hook.plugin ? `the plugin ${hook.plugin}` : "it"} failed: ${hideSecrets(messageOf(error), secrets).slice(0, 2000)}`,
        change: {},
      };
    }
  }
  return verdict;
}

export function describeVerdict(point: HookPoint, { action, reason }: HookVerdict): string {
  return `the ${point} hook ${action === "ask" ? "asks about" : "denies"} it${reason ? ` (${reason})` : ""}`;
}

async function callHook(
  { url, secret, script, plugin, timeout_s }: HookSpec,
  event: HookEvent,
  context: HookContext & { secrets: SecretValues },
): Promise<string> {
  if (plugin !== undefined) {
    const askPlugin = context.plugins.get(plugin);
    if (!askPlugin) throw new Error(`There is no plugin ${plugin}.`);
    return JSON.stringify((await askPlugin(event, context)) ?? {});
  }
  if (url === undefined || secret === undefined) {
    if (!context.runScript) throw new Error("This deployment cannot run scripts.");
    return JSON.stringify((await context.runScript(script ?? "", event)) ?? {});
  }
  // A trailing line break is not part of the key.
  const key = (await context.readSecret(secret))?.trim();
  if (key === undefined) throw secretNotSet(secret);

  const body = JSON.stringify(event);
  const headers = new Headers({
    "content-type": "application/json",
    ...signatureHeaders({ id: context.key, body, key, now: context.now() }),
  });
  const { status, bytes } = await fetchBounded(
    { url: new URL(fillSecrets(url, context.secrets)), method: "POST", headers, body },
    { ...context, timeoutS: timeout_s, checkRedirect: refuseRedirect },
  );
  if (status < 200 || status > 299) throw new Error(`Its server answered ${status}.`);
  return toText(bytes).trim() || "{}";
}

/** A sign-in page that answers 200 must not count as the hook's approval. */
function refuseRedirect(): never {
  throw new Error("Its server redirected.");
}

function readReply(point: HookPoint, text: string) {
  if (text.length > MAX_REPLY_CHARS) throw new Error(`Its answer is longer than ${MAX_REPLY_CHARS / KIB} KiB.`);
  return parseOrThrow(REPLIES[point], JSON.parse(text));
}
