import { closest, distance } from "fastest-levenshtein";
import * as z from "zod";
import { type FailureCode, HoldfastError } from "./errors.ts";

const PROBLEMS_SHOWN = 10;

/** Parses untrusted input, or throws an error that names each invalid field. */
export function parseOrThrow<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  code: FailureCode = "invalid_request",
): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;

  // Parsed again, since an error map slows down the parse that succeeds.
  const { issues } = schema.safeParse(input, { error: explain }).error ?? result.error;
  const problems = issues.slice(0, PROBLEMS_SHOWN).map((issue) => ({
    field: issue.path.join("."),
    message: issue.code === "invalid_key" ? (issue.issues[0]?.message ?? issue.message) : issue.message,
  }));
  const lines = problems.map(({ field, message }) => (field ? `${field}: ${message}` : message));
  throw new HoldfastError(code, `${lines.join("; ")}.`, problems);
}

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_type" && issue.input === undefined) return `is required (${issue.expected})`;
  if (issue.code !== "unrecognized_keys") return undefined;

  const known = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : [];
  const describe = (key: string) => {
    const shown = key.slice(0, 100);
    const nearest = known.length > 0 ? closest(shown, known) : undefined;
    return `unknown field \`${shown}\`${nearest && distance(shown, nearest) <= 3 ? ` (did you mean \`${nearest}\`?)` : ""}`;
  };
  return issue.keys.slice(0, PROBLEMS_SHOWN).map(describe).join(", ");
}
