import * as z from "zod";
import { HoldfastError } from "../../../contract/errors.ts";
import { readStructured } from "../loop/structured.ts";
import type { ChildRequest, Conversation } from "../request.ts";
import type { ChildReport } from "../steps/steps.ts";

/** A question to a model with a prompt written by Holdfast, and none of the agent's persona, notes, tools or hooks. */
export interface Consultation
  extends Pick<Conversation, "input" | "model" | "max_output_tokens" | "addsThinking" | "temperature"> {
  role: string;
  /** What the ledger records it under: judge, dream, goal. */
  trigger: string;
}

/** The model must match the JSON Schema of `shape`, and is asked again if its answer does not fit. */
export function consultationRequest({ trigger, ...question }: Consultation, shape: z.ZodType): ChildRequest {
  const { $schema: _, ...output_schema } = z.toJSONSchema(shape, { io: "input" });
  return { trigger, task: { kind: "conversation", ...question, tools: [], output_schema } };
}

/** Throws the error of a consultation that did not succeed. */
export function answerTo<Value>({ status, error, output }: ChildReport, shape: z.ZodType<Value>): Value {
  if (status !== "succeeded")
    throw new HoldfastError(error?.code ?? "internal", error?.message ?? `It ended as ${status}.`, error?.details);
  const read = readStructured(output ?? "", {});
  const parsed = shape.safeParse("value" in read ? read.value : undefined);
  if (parsed.success) return parsed.data;
  throw new HoldfastError("invalid_output", `The model's answer is not in the expected format. ${z.prettifyError(parsed.error)}`);
}
