import * as z from "zod";
import { DraftOptions, type DreamOptions } from "../../contract/learning.ts";
import type { WorkflowTask } from "../../core/index.ts";

/** Two dreams at once would pay twice to propose changes that conflict. */
export const dreamTask = (params: DreamOptions): WorkflowTask => ({
  kind: "procedure",
  name: "dream",
  input: params.instructions ? `Dream: ${params.instructions}` : "Dream",
  params,
  exclusive: true,
});

export const Distillation = DraftOptions.extend({ from: z.enum(["document", "run"]), id: z.string() });
export type Distillation = z.infer<typeof Distillation>;

export const distillTask = (into: "wiki" | "skill", params: Distillation): WorkflowTask => ({
  kind: "procedure",
  name: `distill_${into}`,
  input: `Distill the ${params.from} ${params.id} into ${into === "wiki" ? "wiki pages" : "a skill"}`,
  params,
});
