import type { AnswerDestination } from "../../contract/destinations.ts";
import { type AgentHost, agentMethods } from "../../core/index.ts";

/** Where an agent's own alerts and answers go. */
export function destinationsOf({ files: { spec }, runs }: AgentHost): AnswerDestination[] {
  const sources = Object.values(runs.triggers()).flatMap((trigger) => Object.values(trigger?.destinations(spec) ?? {}));
  return [...spec.alerts, ...sources.flatMap((source) => source?.deliver ?? [])];
}

export const alertMethods = agentMethods("alerts", {
  destinations: ({ files }) => files.spec.alerts,
  allDestinations: destinationsOf,
});
