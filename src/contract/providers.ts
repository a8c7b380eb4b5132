import * as z from "zod";
import { ExtraBody } from "./extra-body.ts";
import { HttpUrl, SecretName } from "./fields.ts";
import { PRESETS } from "./presets.ts";

export const Protocol = z.enum(["anthropic", "openai-responses", "openai-chat"]);
export type Protocol = z.infer<typeof Protocol>;

export const ReasoningEffort = z.enum(["none", "minimal", "low", "medium", "high", "xhigh", "max"]);
export type ReasoningEffort = z.infer<typeof ReasoningEffort>;

export const ToolCallFormat = z.enum(["native", "hermes", "hermes_xml", "json", "auto"]);
export type ToolCallFormat = z.infer<typeof ToolCallFormat>;

export const MAX_CALL_SECONDS = 86_400;
const Seconds = z.number().positive().max(MAX_CALL_SECONDS);

/** How a model is called. A profile's options win over its provider's. */
const ModelOptions = z
  .strictObject({
    reasoning_effort: ReasoningEffort,
    extra_body: ExtraBody.describe("Fields to add to each request"),
    tool_call_format: ToolCallFormat.describe("Any but `native` puts the tools in the prompt, and reads calls in text"),
    structured_output: z.boolean().describe("Whether the provider is asked to enforce `output_schema`"),
    timeout_s: Seconds.describe("For one whole call"),
    silence_timeout_s: Seconds.describe("How long the provider may send nothing"),
  })
  .partial();
export type ModelOptions = z.infer<typeof ModelOptions>;

export const Provider = z.strictObject({
  protocol: Protocol.optional().describe("Left out to adjust the preset of this name"),
  base_url: HttpUrl.optional(),
  api_key_secret: SecretName.optional(),
  ...ModelOptions.shape,
});
export type Provider = z.infer<typeof Provider>;

export const ModelProfile = z.strictObject({
  model: z
    .string()
    .max(200)
    .regex(/^([^/\s]+\/|claude-|gpt-)\S+$/, "write PROVIDER/NAME, which only claude-* and gpt-* can do without")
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
      const message = `is required, except to adjust a preset (${[...PRESETS.keys()].join(", ")})`;
      if (!entry.protocol) context.addIssue({ code: "custom", path: [name, "protocol"], message });
      else if (!entry.base_url)
        context.addIssue({ code: "custom", path: [name, "base_url"], message: "is required with `protocol`" });
    }
  })
  .default({});

export const ModelProfiles = z.record(Name, ModelProfile).default({}).describe("An agent names one as profile/NAME");
