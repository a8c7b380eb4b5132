import * as z from "zod";

const MAX_CHARACTERS = 4096;

const ShortText = z.string().max(200);
const ShortTexts = z.array(ShortText).max(50);

/** An object with only these optional fields, whose error explains why others are rejected. */
const allowlist = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z
    .strictObject(shape, {
      error: (issue) =>
        issue.code === "unrecognized_keys"
          ? `\`${issue.keys[0]?.slice(0, 100)}\` might raise a call's worst-case cost; the fields allowed here are ${Object.keys(shape).join(", ")}`
          : undefined,
    })
    .partial();

const fields = <Schema>(schema: Schema, names: string) =>
  Object.fromEntries(names.split(" ").map((name) => [name, schema]));

/**
 * The fields that may be added to a request. Many fields can raise the bill (`n`, `num_predict`, `plugins`,
 * `service_tier`, `previous_response_id`...), so only an allowlist guarantees that the hold covers the call.
 */
export const ExtraBody = allowlist({
  ...fields(z.number(), "temperature top_p top_k top_a min_p typical_p seed random_seed"),
  ...fields(z.number(), "frequency_penalty presence_penalty repetition_penalty repeat_penalty repeat_last_n"),
  ...fields(z.number(), "mirostat mirostat_tau mirostat_eta dry_multiplier dry_base xtc_probability xtc_threshold"),
  ...fields(z.boolean(), "parallel_tool_calls cache_prompt include_reasoning skip_special_tokens"),
  ...fields(ShortText, "user safety_identifier prompt_cache_key verbosity reasoning_format"),
  ...fields(z.union([ShortText, z.number()]), "keep_alive ttl"),
  stop: z.union([ShortText, ShortTexts]),
  stop_sequences: ShortTexts,
  logit_bias: z.record(ShortText, z.number()),
  metadata: z.record(ShortText, ShortText),
  text: allowlist({ verbosity: ShortText }),
  thinking: allowlist({ type: ShortText, display: ShortText, budget_tokens: z.int() }),
  reasoning: allowlist({ effort: ShortText, summary: ShortText, enabled: z.boolean(), exclude: z.boolean() }),
  chat_template_kwargs: allowlist({ enable_thinking: z.boolean(), thinking: z.boolean(), reasoning_effort: ShortText }),
  provider: allowlist({
    ...fields(ShortTexts, "order only ignore quantizations"),
    ...fields(z.boolean(), "allow_fallbacks require_parameters zdr"),
    ...fields(ShortText, "data_collection sort"),
    max_price: z.record(ShortText, z.number()),
  }),
}).refine((body) => JSON.stringify(body).length <= MAX_CHARACTERS, "is over 4 KiB as JSON");
