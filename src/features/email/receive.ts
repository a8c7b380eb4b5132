import { HoldfastError, isHoldfastError } from "../../contract/errors.ts";
import { type AgentHost, agentMethods, type FileView, type RunRequest, sessionOwner } from "../../core/index.ts";
import { derivedId } from "../../storage/ids.ts";
import {
  checkMaxQueued,
  type DeliveryEntry,
  findDeliveryRun,
  fitInput,
  logDelivery,
  startDeliveryRun,
} from "../deliveries/index.ts";
import type { EmailSpec } from "./config.ts";
import type { Authenticate, Body, Head } from "./mail.ts";
import { autoReplyReason, screen } from "./screen.ts";
import { addToThread, sessionOfThread } from "./threads.ts";

const NAME_CHARS = 100;

export const emailMethods = agentMethods("email", { receive: receiveMail });

/** The only refusal that an unknown sender gets, so that nobody learns which agents exist or whom they accept. */
export const senderRefused = () => new HoldfastError("forbidden", "This address does not accept mail from you.");

/**
 * Checks a mail, and stores its attachments, its run and its log entry. The body is read only once the sender is
 * accepted. A `HoldfastError` is worded for the sender.
 */
async function receiveMail(host: AgentHost, head: Head, readBody: () => Promise<Body>, authenticate: Authenticate) {
  const log = (entry: Omit<DeliveryEntry, "trigger" | "source">) =>
    logDelivery(host, { ...entry, trigger: "email", source: head.from ?? head.envelope.from });

  const screening = await screen(head, host.specIfValid()?.email, authenticate);
  const why = autoReplyReason(head);
  // Ignored and not refused, since bouncing an automatic mail can start a loop.
  if (why) return log({ outcome: "ignored", verified: "sender" in screening, reason: `It is automatic: ${why}.` });
  if ("problem" in screening) {
    await log({ outcome: "refused", verified: false, reason: screening.problem });
    throw senderRefused();
  }

  // The key includes the sender, so that nobody can suppress another's mail by using its id first.
  const key = `email/${screening.sender}/${head.id}`;
  try {
    const started = findDeliveryRun(host, key)
      ? undefined
      : await startRunFor(host, { ...screening, key, head, readBody });
    if (started) return await log({ outcome: "accepted", verified: true, runId: started });
    await log({
      outcome: "duplicate",
      verified: true,
      runId: findDeliveryRun(host, key),
      reason: "It was delivered before.",
    });
  } catch (error) {
    if (isHoldfastError(error)) await log({ outcome: "refused", verified: true, reason: error.message });
    throw error;
  }
}

interface AcceptedMail {
  key: string;
  sender: string;
  head: Head;
  email: EmailSpec;
  readBody(): Promise<Body>;
}

/** Returns the run's id, or undefined if another copy of the mail has started a run in the meantime. */
async function startRunFor(host: AgentHost, accepted: AcceptedMail): Promise<string | undefined> {
  const { key, sender, head, email } = accepted;
  checkMaxQueued(host, email.max_queued);
  const body = await accepted.readBody();
  const ids = [...head.ancestors, head.id];
  const session = sessionOfThread(host.db, ids);
  const attached = await saveAttachments(host.files.view([sessionOwner(host.agent, session)]), body, accepted);
  if (findDeliveryRun(host, key)) return undefined;
  checkMaxQueued(host, email.max_queued);

  const lines = Object.entries(head.shown).flatMap(([name, value]) => (value ? `${name}: ${value}` : []));
  const mail = { from: sender, subject: head.subject };
  const request: RunRequest = {
    task: {
      kind: "conversation",
      input: fitInput([...lines, ...attached, "", body.text].join("\n")),
      untrusted: "an email",
    },
    trigger: "email",
    session,
    ancestors: [],
    deliver: email.deliver,
    scope: { trigger: { ...mail, to: head.envelope.to }, mail: { ...mail, ids } },
  };
  const runId = startDeliveryRun(host, request, key);
  addToThread(host.db, head.id, session);
  return runId;
}

/** Commits a mail's attachments to its thread's private files, once per key. Returns a line that describes each. */
async function saveAttachments(view: FileView, { attachments }: Body, { key, sender }: AcceptedMail) {
  if (attachments.length === 0) return [];
  const folder = `mail/${derivedId(key).slice(0, 12)}`;
  // The number makes duplicate names unique, and keeps `..` from being a file name.
  const files = attachments.map((file, index) => ({ ...file, path: `${folder}/${index + 1}-${safeName(file.name)}` }));
  const changes = new Map(files.map(({ path, bytes }) => [path, bytes]));
  await view.commit(changes, { author: `email:${sender}`, message: "Save a mail's attachments", key });
  return files.map(({ path, type, bytes }) => `Attachment: ${path} (${type}, ${bytes.length} bytes)`);
}

/** Keeps the end of a long name, which says what kind of file it is. */
function safeName(name: string): string {
  const letters = [...name.normalize().replace(/[^\p{L}\p{M}\p{N}._-]+/gu, "_")];
  return letters.slice(-NAME_CHARS).join("");
}
