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

export interface NamedWebhook extends WebhookSpec {
  name: string;
}

/** The headers that templates see and the log keeps. */
export function visibleHeaders(headers: HeaderValues, webhook: NamedWebhook, spec: AgentSpec): HeaderValues {
  const named = [
    ...Object.keys(webhook.when).map(standardPath),
    ...[webhook.input ?? "", webhook.session ?? ""].flatMap(templatePaths),
    ...boundPaths(spec),
  ];
  const isWanted = (name: string) => DESCRIPTIVE_HEADER.test(name) || named.includes(`headers.${name}`);
  return Object.fromEntries(Object.entries(headers).filter(([name]) => isWanted(name) && !isCredentialHeader(name)));
}

/** Describes the first condition of `when` that does not hold. */
export function mismatchOf({ when }: Pick<NamedWebhook, "when">, scope: TemplateScope): string | undefined {
  for (const [path, expected] of Object.entries(when)) {
    const found = valueAt(scope, standardPath(path)) ?? null;
    const choices = [expected].flat();
    if (choices.some((choice) => matches(found, choice))) continue;
    return `${path} is ${formatValue(found)}, and \`when\` asks for ${choices.map(formatValue).join(" or ")}.`;
  }
  return undefined;
}

/** Headers and forms have only text, so 5 matches "5". */
function matches(found: unknown, expected: string | number | boolean | null): boolean {
  if (expected === null) return found === null;
  return typeof found !== "object" && String(found) === String(expected);
}

const formatValue = (value: unknown) => (value === null ? "absent" : JSON.stringify(value).slice(0, SHOWN_CHARS));

export function requestFor(
  webhook: NamedWebhook,
  spec: AgentSpec,
  payload: Payload,
  headers: HeaderValues,
): RunRequest {
  const scope = { trigger: payload.value, headers };
  const session = webhook.session === undefined ? null : sessionOf(webhook.session, scope);
  const input =
    webhook.input === undefined
      ? payload.text
      : renderTemplate(webhook.input, { ...scope, session }, { required: false });
  return {
    task: { kind: "conversation", input: fitInput(input), untrusted: `the webhook ${webhook.name}` },
    trigger: "webhook",
    origin: webhook.name,
    session,
    ancestors: [],
    deliver: webhook.deliver,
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
  if (issue) throw refuse(`${formatValue(name)} is not a valid session name (${issue.message})`);
  return name;
}
