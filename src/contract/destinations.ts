import * as z from "zod";
import { AlertType, MessageFormat } from "./alerts.ts";
import { SecretName } from "./fields.ts";

const SECRET = /\$\{secrets\.[A-Za-z_]\w{0,127}\}/g;

/** Text from the owner's configuration, in which `${secrets.NAME}` is filled in when it is used. */
export const TextWithSecrets = z
  .string()
  .trim()
  .refine((text) => !/[{}]|[$(]\s*secrets?[.:]/i.test(text.replace(SECRET, "")), {
    error: "write a secret as `${secrets.NAME}`, with a name of letters, digits and _; nothing else goes in braces",
    abort: true,
  });

/** An http(s) URL with no user or password, which `fetch` would refuse. */
export function isPlainUrl(text: string): boolean {
  return /^https?:\/\/[^/?#@]+([/?#]|$)/i.test(text) && !/[\s\\\p{Cc}]/u.test(text) && URL.canParse(text);
}

export const UrlWithSecrets = TextWithSecrets.max(2000).refine(
  // A secret at the start holds the scheme and the host.
  (url) => isPlainUrl((url.startsWith("${") ? "https://" : "") + url.replace(SECRET, "secret")),
  "write a whole URL with no spaces, user or password, such as https://example.com/path, or `${secrets.NAME}`",
);

/** Where alerts, or an answer, are sent. */
export const Destination = z.strictObject({
  url: UrlWithSecrets,
  secret: SecretName.optional().describe("Signs each message as Standard Webhooks"),
  format: MessageFormat.default("standard"),
  events: z
    .array(AlertType)
    .min(1, "name at least one event, or leave `events` out to get them all")
    .max(50)
    .optional(),
});
export type Destination = z.infer<typeof Destination>;

/** `alerts`, in agent.yaml and in the settings. */
export const AlertDestinations = z.array(Destination).max(20).default([]);

/** The `deliver` key of a schedule or webhook. */
export const AnswerDestination = Destination.omit({ events: true });
export type AnswerDestination = z.infer<typeof AnswerDestination>;
