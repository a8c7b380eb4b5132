import * as z from "zod";

/** Slow enough to watch a stream, and well below the silence timeout. */
const MAX_DELAY_MS = 1000;

const Phrase = z.string().trim().min(1).max(200);

const Call = z.strictObject({
  name: z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/, "a tool's name is 1 to 64 letters, digits, - and _"),
  input: z.record(z.string(), z.unknown()).optional(),
});

const Turn = z
  .strictObject({
    text: z.string().max(100_000).optional(),
    calls: z.array(Call).min(1).max(100).optional(),
  })
  .refine((turn) => turn.text !== undefined || turn.calls !== undefined, "a turn needs `text`, `calls` or both");
export type ScriptTurn = z.infer<typeof Turn>;

const Rule = z.strictObject({
  /** A phrase, or any of several, to find in the latest user message. If omitted, the rule always matches. */
  when: z.union([Phrase, z.array(Phrase).min(1).max(100)]).optional(),
  /** One for each model turn since that message; the last repeats. */
  turns: z.array(Turn).min(1).max(100),
});

/** The file `scripted/NAME.yaml` in an agent's folder, which defines the replies of the model `scripted/NAME`. */
export const Script = z.strictObject({
  delay_ms: z.int().min(0).max(MAX_DELAY_MS).optional(),
  replies: z.array(Rule).min(1).max(200),
});
export type Script = z.infer<typeof Script>;
