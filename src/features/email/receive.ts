import { HoldfastError, isHoldfastError } from "../../contract/errors.ts";
import { type RunRequest, sessionOwner } from "../../core/index.ts";
import { type Entry, fitInput, type Intake } from "../deliveries/index.ts";
import { keepAttachments } from "./attachments.ts";
import type { EmailSpec } from "./config.ts";
import type { Body, Head, RawMail } from "./mail.ts";
import { automaticSign, screen } from "./screen.ts";
import type { Threads } from "./threads.ts";

export interface Mailbox {
  intake: Intake;
  threads: Threads;
}

/** All that a stranger is told, so that nobody learns which agents exist or whom they hear. */
export const notHeard = () => new HoldfastError("forbidden", "This address does not take mail from you.");

/**
 * Checks a mail, and stores its attachments, its run and its line in the log. The body is asked for only once the
 * sender is heard. A `HoldfastError` is worded for the sender.
 */
export async function receiveMail(mailbox: Mailbox, head: Head, { readBody, authenticate }: RawMail): Promise<void> {
  const { host, log, runOf } = mailbox.intake;
  const note = (entry: Omit<Entry, "trigger" | "source">) =>
    log.add({ ...entry, trigger: "email", source: head.from ?? head.envelope.from });

  const screening = await screen(head, host.specIfValid()?.email, authenticate);
  const sign = automaticSign(head);
  // Not refused, since one program's bounce to another is how loops begin.
  if (sign) return note({ outcome: "ignored", verified: "sender" in screening, reason: `It is automatic: ${sign}.` });
  if ("problem" in screening) {
    await note({ outcome: "refused", verified: false, reason: screening.problem });
    throw notHeard();
  }

  // With the sender in it, so that nobody can silence another's mail by taking its id first.
  const key = `email/${screening.sender}/${head.id}`;
  try {
    const started = runOf(key) ? undefined : await start(mailbox, { ...screening, key, head, readBody });
    if (started) return await note({ outcome: "accepted", verified: true, runId: started });
    await note({ outcome: "duplicate", verified: true, runId: runOf(key), reason: "It was delivered before." });
  } catch (error) {
    if (isHoldfastError(error)) await note({ outcome: "refused", verified: true, reason: error.message });
    throw error;
  }
}

interface Heard {
  key: string;
  sender: string;
  head: Head;
  email: EmailSpec;
  readBody(): Promise<Body>;
}

/** Gives the run's id, unless another copy of the mail has started one meanwhile. */
async function start({ intake, threads }: Mailbox, heard: Heard): Promise<string | undefined> {
  const { key, sender, head, email } = heard;
  intake.checkRoom(email.max_queued);
  const body = await heard.readBody();
  const ids = [...head.ancestors, head.id];
  const session = threads.sessionOf(ids);
  const { files, agent } = intake.host;
  const attached = await keepAttachments(files.view([sessionOwner(agent, session)]), body, heard);
  if (intake.runOf(key)) return undefined;
  intake.checkRoom(email.max_queued);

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
  const runId = intake.start(request, key);
  threads.add(head.id, session);
  return runId;
}
