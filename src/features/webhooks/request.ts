import type { AgentSpec } from "../../config/agent-spec.ts";
import {
  isCredentialHeader,
  renderTemplate,
  standardPath,
  type TemplateScope,
  templatePaths,
  valueAt,
} from "../../config/templates.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { SessionName } from "../../contract/fields.ts";
import type { RunRequest } from "../../core/index.ts";
import { boundPaths, fitInput, narrowScope } from "../deliveries/index.ts";
import type { WebhookSpec } from "./config.ts";
import type { Payload } from "./payload.ts";
import type { HeaderValues } from "./signatures.ts";

/** The headers that say what an event is. Any other is dropped unless the agent names it. */
const DESCRIPTIVE_HEADER = /^(content-type|user-agent|webhook-(id|timestamp)|x-github-.*|x-slack-.*)$/;
const SHOWN_CHARS = 80;

export interface Hook extends WebhookSpec {
  name: string;
}

/** The headers that templates see and the log keeps. */
export function visibleHeaders(headers: HeaderValues, hook: Hook, spec: AgentSpec): HeaderValues {
  const named = [
    ...Object.keys(hook.when).map(standardPath),
    ...[hook.input ?? "", hook.session ?? ""].flatMap(templatePaths),
    ...boundPaths(spec),
  ];
  const isWanted = (name: string) => DESCRIPTIVE_HEADER.test(name) || named.includes(`headers.${name}`);
  return Object.fromEntries(Object.entries(headers).filter(([name]) => isWanted(name) && !isCredentialHeader(name)));
}

/** The first condition of `when` that does not hold, in words. */
export function mismatchOf({ when }: Pick<Hook, "when">, scope: TemplateScope): string | undefined {
  for (const [path, expected] of Object.entries(when)) {
    const found = valueAt(scope, standardPath(path)) ?? null;
    const choices = [expected].flat();
    if (choices.some((choice) => matches(found, choice))) continue;
    return `${path} is ${shown(found)}, and \`when\` asks for ${choices.map(shown).join(" or ")}.`;
  }
  return undefined;
}

/** Headers and forms have only text, so 5 matches "5". */
function matches(found: unknown, expected: string | number | boolean | null): boolean {
  if (expected === null) return found === null;
  return typeof found !== "object" && String(found) === String(expected);
}

const shown = (value: unknown): string => (value === null ? "absent" : JSON.stringify(value).slice(0, SHOWN_CHARS));

export function orderFor(hook: Hook, spec: AgentSpec, payload: Payload, headers: HeaderValues): RunRequest {
  const scope = { trigger: payload.value, headers };
  const session = hook.session === undefined ? null : sessionOf(hook.session, scope);
  const input =
    hook.input === undefined ? payload.text : renderTemplate(hook.input, { ...scope, session }, { required: false });
  return {
    task: { kind: "conversation", input: fitInput(input), untrusted: `the webhook ${hook.name}` },
    trigger: "webhook",
    origin: hook.name,
    session,
    ancestors: [],
    deliver: hook.deliver,
    scope: narrowScope(scope, boundPaths(spec)),
  };
}

function sessionOf(template: string, scope: TemplateScope): string {
  const refuse = (problem: string) =>
    new HoldfastError("invalid_request", `This delivery has no session: ${problem}. Change \`session\` or \`when\`.`);
  let name: string;
  try {
    name = renderTemplate(template, scope, { required: true });
  } catch {
    throw refuse(`a value in ${JSON.stringify(template)} is missing`);
  }
  const [issue] = SessionName.safeParse(name).error?.issues ?? [];
  if (issue) throw refuse(`${shown(name)} will not do as a name (${issue.message})`);
  return name;
}
