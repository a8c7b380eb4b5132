import * as z from "zod";

const MAX_CHARACTERS = 4096;

const Word = z.string().max(200);
const Words = z.array(Word).max(50);

/** An object that takes any of these fields, and says why it takes no others. */
const only = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z
    .strictObject(shape, {
      error: (issue) =>
        issue.code === "unrecognized_keys"
          ? `\`${issue.keys[0]?.slice(0, 100)}\` is not known to leave a call's worst cost alone; the fields allowed here are ${Object.keys(shape).join(", ")}`
          : undefined,
    })
    .partial();

const each = <Schema>(schema: Schema, names: string) =>
  Object.fromEntries(names.split(" ").map((name) => [name, schema]));

/**
 * The fields that may be added to a request. Servers have endless ways to raise a bill (`n`, `num_predict`, `plugins`,
 * `service_tier`, `previous_response_id`...), so only a list of harmless ones can keep a hold true.
 */
export const ExtraBody = only({
  ...each(z.number(), "temperature top_p top_k top_a min_p typical_p seed random_seed"),
  ...each(z.number(), "frequency_penalty presence_penalty repetition_penalty repeat_penalty repeat_last_n"),
  ...each(z.number(), "mirostat mirostat_tau mirostat_eta dry_multiplier dry_base xtc_probability xtc_threshold"),
  ...each(z.boolean(), "parallel_tool_calls cache_prompt include_reasoning skip_special_tokens"),
  ...each(Word, "user safety_identifier prompt_cache_key verbosity reasoning_format"),
  ...each(z.union([Word, z.number()]), "keep_alive ttl"),
  stop: z.union([Word, Words]),
  stop_sequences: Words,
  logit_bias: z.record(Word, z.number()),
  metadata: z.record(Word, Word),
  text: only({ verbosity: Word }),
  thinking: only({ type: Word, display: Word, budget_tokens: z.int() }),
  reasoning: only({ effort: Word, summary: Word, enabled: z.boolean(), exclude: z.boolean() }),
  chat_template_kwargs: only({ enable_thinking: z.boolean(), thinking: z.boolean(), reasoning_effort: Word }),
  provider: only({
    ...each(Words, "order only ignore quantizations"),
    ...each(z.boolean(), "allow_fallbacks require_parameters zdr"),
    ...each(Word, "data_collection sort"),
    max_price: z.record(Word, z.number()),
  }),
}).refine((body) => JSON.stringify(body).length <= MAX_CHARACTERS, "is over 4 KiB as JSON");
