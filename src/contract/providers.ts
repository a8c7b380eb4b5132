import * as z from "zod";
import { ExtraBody } from "./extra-body.ts";
import { HttpUrl, SecretName } from "./fields.ts";
import { isBuiltin, PRESETS } from "./presets.ts";

export const Protocol = z.enum(["anthropic", "openai-responses", "openai-chat"]);
export type Protocol = z.infer<typeof Protocol>;

export const ReasoningEffort = z.enum(["none", "minimal", "low", "medium", "high", "xhigh", "max"]);
export type ReasoningEffort = z.infer<typeof ReasoningEffort>;

export const ToolCallFormat = z.enum(["native", "hermes", "hermes_xml", "json", "auto"]);
export type ToolCallFormat = z.infer<typeof ToolCallFormat>;

export const MAX_CALL_SECONDS = 86_400;
const Seconds = z.number().positive().max(MAX_CALL_SECONDS);

/** How a model is called. A profile's options override its provider's. */
const ModelOptions = z
  .strictObject({
    reasoning_effort: ReasoningEffort,
    extra_body: ExtraBody.describe("Fields to add to each request"),
    tool_call_format: ToolCallFormat.describe("Except for `native`, tools go in the prompt and calls are text"),
    structured_output: z.boolean().describe("Whether the provider is asked to enforce `output_schema`"),
    timeout_s: Seconds.describe("The time limit for one call"),
    silence_timeout_s: Seconds.describe("How long the provider may send nothing"),
    outage_timeout_s: z
      .number()
      .min(0)
      .max(MAX_CALL_SECONDS)
      .describe("How long a run waits for a provider that fails"),
  })
  .partial();
export type ModelOptions = z.infer<typeof ModelOptions>;

const MAX_HEADERS = 20;

const ProviderHeaders = z
  .record(
    z
      .string()
      .regex(/^[\w-]{1,100}$/, "a header's name is 1 to 100 letters, digits, - and _")
      .refine((name) => !/^(host|content-.*|transfer-encoding|connection)$/i.test(name), "Holdfast sets this header"),
    z
      .string()
      .max(4096)
      .regex(/^ *[!-~][ -~]*$/, "a header's value is ASCII on one line, and not blank")
      .refine((value) => !/\$\{(?!secrets\.[A-Za-z_]\w*\})/.test(value), "write a secret as `${secrets.NAME}`"),
  )
  .refine((headers) => Object.keys(headers).length <= MAX_HEADERS, `takes at most ${MAX_HEADERS} headers`);

export const Provider = z.strictObject({
  protocol: Protocol.optional().describe("Omit it to adjust the preset or built-in provider of this name"),
  base_url: HttpUrl.optional(),
  api_key_secret: SecretName.optional(),
  headers: ProviderHeaders.optional().describe("Sent with each request; a value may contain `${secrets.NAME}`"),
  local: z.boolean().optional().describe("True if the server runs on your own hardware, so its models need no price"),
  ...ModelOptions.shape,
});
export type Provider = z.infer<typeof Provider>;

export const ModelProfile = z.strictObject({
  model: z
    .string()
    .max(200)
    .regex(/^([^/\s]+\/|claude-|gpt-)\S+$/, "write PROVIDER/NAME; only claude-* and gpt-* may omit the provider")
    .regex(/^(?!profile\/)/, "a profile cannot name another profile"),
  ...ModelOptions.shape,
});
export type ModelProfile = z.infer<typeof ModelProfile>;

const Name = z.string().regex(/^[a-z0-9][a-z0-9_-]{0,62}$/, "a name is lower-case letters, digits, - and _");

export const ProviderName = Name.refine(
  (name) => !["scripted", "remote", "profile"].includes(name),
  "the names `scripted`, `remote` and `profile` are built in",
);

export const Providers = z
  .record(ProviderName, Provider)
  .superRefine((providers, context) => {
    for (const [name, entry] of Object.entries(providers)) {
      if (!entry.protocol && PRESETS.has(name)) continue;
      if (!entry.protocol && isBuiltin(name) && !entry.base_url && !entry.local) continue;
      const message = `is required, except to adjust a preset (${[...PRESETS.keys()].join(", ")})`;
      if (!entry.protocol) context.addIssue({ code: "custom", path: [name, "protocol"], message });
      else if (!entry.base_url)
        context.addIssue({ code: "custom", path: [name, "base_url"], message: "is required with `protocol`" });
    }
  })
  .default({});

export const ModelProfiles = z.record(Name, ModelProfile).default({}).describe("An agent names one as profile/NAME");
