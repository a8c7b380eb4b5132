import * as z from "zod";
import type { AgentSpec } from "../../config/agent-spec.ts";
import { oneLine } from "../../config/text/lines.ts";
import { HoldfastError, messageOf } from "../../contract/errors.ts";
import { defineTool, type ToolContext } from "../../core/index.ts";
import type { JsonObject } from "../../models/types.ts";
import { isAddress } from "./config.ts";
import { bracketed, idsIn } from "./mail.ts";
import { addToThread } from "./threads.ts";

const SUBJECT_CHARS = 500;
/** A person must read all of it before it is sent. */
const TEXT_CHARS = 50_000;
const TIMEOUT_MS = 60_000;

const addressOf = (spec: AgentSpec, agent: string) => `${agent}@${spec.email?.domain}`;

export const sendEmail = defineTool({
  name: "send_email",
  description: (spec, agent) =>
    `Sends a plain-text email from ${addressOf(spec, agent)}, once your owner has read and approved it.`,
  risk: "high_risk",
  alwaysHighRisk: "a sent mail cannot be recalled",
  writes: "other",
  // The binding takes no idempotency key, so an interrupted call is never repeated without approval.
  idempotent: false,
  definition: (spec, agent) => ({ from: addressOf(spec, agent) }),
  offered: "ifListed",
  requires: { description: "`email`", isMet: ({ keys }) => keys.email !== undefined },
  input: z.strictObject({
    to: z.string().max(320).optional().describe("One address, without a name. Omit it to reply to this run's mail"),
    subject: z.string().max(SUBJECT_CHARS).optional().describe("Omit it to reply to this run's mail"),
    text: z.string().min(1).max(TEXT_CHARS),
  }),
  resolve: fillDefaults,
  async run({ to = "", subject = "", text }, { scope: { mail, session }, signal, spec }, host) {
    const binding = host.platform.mailer;
    if (!binding) throw new HoldfastError("not_configured", "This deployment has no send_email binding named EMAIL.");
    const headers = mail?.from === to.toLowerCase() ? threadHeaders(mail.ids) : undefined;
    const from = addressOf(spec, host.agent);
    const sending = binding.send({ from, to, subject, text, headers }).catch(mapSendError);
    const { messageId } = await Promise.race([sending, rejectOnAbortOrTimeout(signal)]);
    if (headers && session) addToThread(host.db, bracketed(messageId), session);
    return `Sent to ${to}.`;
  },
});

/** Runs before the permission check, so that the approval shows the recipient and subject that will be used. */
function fillDefaults(input: JsonObject, { scope: { mail } }: ToolContext): JsonObject {
  const refuse = (message: string) => new HoldfastError("invalid_tool_input", message);
  const to = input.to ?? mail?.from;
  const subject = input.subject ?? (mail && `Re: ${mail.subject.replace(/^re: */i, "")}`);
  if (typeof to !== "string" || typeof subject !== "string")
    throw refuse("No mail started this run, so give both `to` and `subject`.");
  if (!isAddress(to)) throw refuse("`to` must be one address with no display name, such as ada@example.com.");
  return { to, subject: oneLine(subject).slice(0, SUBJECT_CHARS).toWellFormed(), text: input.text };
}

function threadHeaders(ids: string[]): Record<string, string> | undefined {
  const [answered] = idsIn(ids.at(-1) ?? "");
  if (answered === undefined) return undefined;
  // The first id names the thread, and all of them may not fit in a header.
  return { "In-Reply-To": answered, References: idsIn([ids[0], ...ids.slice(-5)].join(" ")).join(" ") };
}

/** The binding returns a code when it refuses a mail. After any other failure, the mail may have been sent. */
function mapSendError(error: unknown): never {
  const code = error instanceof Error && "code" in error ? String(error.code) : "";
  if (!code.startsWith("E_") || code === "E_INTERNAL_SERVER_ERROR") throw error;
  throw new HoldfastError("tool_failed", `The mail was not sent (${code}): ${messageOf(error)}`);
}

/** The binding cannot be aborted, and a run must not wait on it for ever. */
function rejectOnAbortOrTimeout(cancelled: AbortSignal): Promise<never> {
  const signal = AbortSignal.any([cancelled, AbortSignal.timeout(TIMEOUT_MS)]);
  return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
}
