import type { EmailSpec } from "./config.ts";
import { type Authenticate, domainOf, type Head } from "./mail.ts";

/** The headers by which vacation programs and mail servers mark what they write, and the values that count. */
const AUTOMATIC = new Map([
  ["auto-submitted", /^(?!no\b)/i],
  ["precedence", /^(auto[_-]reply|bulk|junk)\b/i],
  ["x-autoreply", /^(?!no\b)/i],
  ["x-autorespond", /^/],
  ["x-apple-action", /^vacation\b/i],
  ["content-type", /^multipart\/report\b/i],
]);

/** Why the mail looks automatic, if it does. */
export function autoReplyReason({ envelope, headers }: Head): string | undefined {
  if (/^(<>|mailer-daemon@.*|)$/i.test(envelope.from)) return "it is a bounce";
  const header = headers.find(({ key, value }) => AUTOMATIC.get(key)?.test(value));
  return header && `it has ${header.originalKey}: ${header.value.split(";", 1).join()}`;
}

export type Screening = { sender: string; email: EmailSpec } | { problem: string };

/** Decides whether the agent accepts this mail. A problem is worded for the agent's owner. */
export async function screen(
  { envelope, from }: Head,
  email: EmailSpec | undefined,
  authenticate: Authenticate,
): Promise<Screening> {
  const refuse = (problem: string) => ({ problem });
  if (!email) return refuse("The agent has no `email` in agent.yaml, or its files have errors.");
  const { domain, senders } = email;
  if (domainOf(envelope.to) !== domain) return refuse(`It is for ${envelope.to}, and \`email.domain\` is ${domain}.`);
  if (!from?.includes("@")) return refuse("Its From does not hold exactly one address.");
  if (!senders.includes(from) && !senders.includes(domainOf(from)))
    return refuse("Its sender is not in `email.senders`.");
  const problem = await authenticate(domainOf(from));
  return problem ? refuse(problem) : { sender: from, email };
}
