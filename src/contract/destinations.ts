import { z } from "zod";
import { SecretName } from "./fields.ts";

/** Where alerts, or an answer, are sent. */
export const Destination = z.strictObject({
  url: z.string().trim().min(1).max(2000),
  secret: SecretName.optional(),
  format: z.enum(["standard", "slack", "telegram", "text"]).default("standard"),
  events: z.array(z.string()).optional(),
});
export type Destination = z.infer<typeof Destination>;

/** `alerts`, in agent.yaml and in the settings. */
export const AlertDestinations = z.array(Destination).max(20).default([]);

/** `deliver`, of a schedule or a webhook. */
export const AnswerDestination = Destination.omit({ events: true });
export type AnswerDestination = z.infer<typeof AnswerDestination>;
