import * as z from "zod";
import { defineKey, destinationSecrets, hostsOf, type ValuesOf } from "../../config/key.ts";
import { refineWith } from "../../config/keys/fields.ts";
import { templatePathProblem, templatePaths, templateProblem } from "../../config/templates.ts";
import { AnswerDestination } from "../../contract/destinations.ts";
import { SecretName } from "../../contract/fields.ts";
import { WebhookScheme } from "../../contract/webhooks.ts";
import { MaxQueued } from "../deliveries/index.ts";

const MAX_WEBHOOKS = 100;

const WebhookName = z
  .string()
  .regex(/^[a-zA-Z0-9][a-zA-Z0-9_-]{0,62}$/, "a webhook's name is 1 to 63 letters, digits, - and _");

/** Null matches a value that is absent. */
const EXPECTED = [z.string().max(1000), z.number(), z.boolean(), z.null()] as const;
const HOW_TO_EXPECT = "write one value, a list of values, or null for absent";

const When = z.record(
  z.string().max(200).superRefine(refineWith(whenPathProblem)),
  z.union([...EXPECTED, z.array(z.union(EXPECTED, HOW_TO_EXPECT)).min(1).max(100)], HOW_TO_EXPECT),
);

const Webhook = z.strictObject({
  scheme: WebhookScheme,
  secret: SecretName,
  /** Also accepted, while the sender rotates its key. */
  previous_secret: SecretName.optional(),
  when: When.default({}),
  input: z.string().min(1).max(20_000).superRefine(refineWith(templateProblem)).optional(),
  session: z.string().min(1).max(1000).superRefine(refineWith(sessionProblem)).optional(),
  deliver: AnswerDestination.optional(),
  max_queued: MaxQueued,
});
export type WebhookSpec = z.infer<typeof Webhook>;

const Webhooks = z
  .record(WebhookName, Webhook)
  .refine((webhooks) => Object.keys(webhooks).length <= MAX_WEBHOOKS, `an agent has at most ${MAX_WEBHOOKS} webhooks`)
  .default({});

function whenPathProblem(path: string): string | undefined {
  if (/^(trigger|headers)\./.test(path)) return templatePathProblem(path);
  return "write a path into the body or a header, such as trigger.action or headers.x-github-event";
}

function sessionProblem(template: string): string | undefined {
  if (templatePaths(template).includes("session")) return "a session cannot be named after itself; use `trigger`";
  return templateProblem(template);
}

export const keys = {
  webhooks: defineKey({
    schema: Webhooks,
    inherit: { byName: { keep: ["when"] } },
    limit: false,
    secrets: ({ secret, previous_secret, deliver }) => [secret, previous_secret, ...destinationSecrets(deliver)],
    whenPinned: "pinned",
    grants: (webhooks) => ({
      triggers: Object.keys(webhooks).map((name) => `webhook ${name}`),
      hosts: hostsOf(...Object.values(webhooks).map(({ deliver }) => deliver?.url)),
    }),
    exceeds: null,
  }),
};

declare module "../../config/agent-spec.ts" {
  interface AgentYaml extends ValuesOf<typeof keys> {}
}
