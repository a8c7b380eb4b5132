import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { defineKey, destinationSecrets, hostsOf, type ValuesOf } from "../../config/key.ts";
import { AnswerDestination } from "../../contract/destinations.ts";
import { MaxQueued } from "../deliveries/index.ts";

const MAX_SENDERS = 1000;

const LABEL = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/i;
const LOCAL_PART = /^[\w!#$%&'*+/=?^`{|}~.-]{1,64}$/;

function isDomain(text: string): boolean {
  const labels = text.split(".");
  return text.length <= 253 && labels.length > 1 && labels.every((label) => LABEL.test(label));
}

/** A single address with no display name. ASCII only, to rule out lookalike characters. */
export function isAddress(text: string): boolean {
  const at = text.lastIndexOf("@");
  return at > 0 && LOCAL_PART.test(text.slice(0, at)) && isDomain(text.slice(at + 1));
}

const Name = z.string().trim().toLowerCase();

const Sender = Name.refine(
  (text) => isDomain(text) || (isAddress(text) && !text.includes("*")),
  "write an address such as ada@example.com, or a domain such as example.com for everyone there",
);

const Email = z
  .strictObject({
    domain: Name.refine(isDomain, "write only the domain, such as example.com; the agent's name goes before the @"),
    senders: z.array(Sender).max(MAX_SENDERS),
    deliver: AnswerDestination.optional(),
    max_queued: MaxQueued,
  })
  .optional();
export type EmailSpec = NonNullable<z.infer<typeof Email>>;

export const keys = {
  email: defineKey({
    schema: Email,
    inherit: "merge",
    limit: false,
    secrets: ({ deliver }) => destinationSecrets(deliver),
    whenPinned: "pinned",
    grants: ({ deliver }) => ({ triggers: ["email"], hosts: hostsOf(deliver?.url) }),
    exceeds: (email, other, { mayHaveTool }) =>
      mayHaveTool("send_email") && !isDeepStrictEqual(email, other) ? ["its email differs"] : [],
  }),
};

declare module "../../config/agent-spec.ts" {
  interface AgentYaml extends ValuesOf<typeof keys> {}
}
