import { shownName } from "../../config/secret-names.ts";
import { secretNames } from "../../config/templates.ts";
import type { AlertDelivery } from "../../contract/alerts.ts";
import type { AnswerDestination, Destination } from "../../contract/destinations.ts";
import { derivedId } from "../../storage/ids.ts";

/** A destination, and how it is shown to people. */
export interface Target {
  destination: Destination;
  shown: Pick<AlertDelivery, "source" | "destination" | "format">;
}

export const keyOf = ({ url, format, secret }: AnswerDestination): string =>
  derivedId(JSON.stringify([url, format, secret]));

/** The path of a chat's URL is its password, so only the host is ever shown. */
export function labelOf({ url }: Pick<Destination, "url">): string {
  const origin = /^(?:https?:\/\/)?([^/?#]*)/i.exec(url)?.[1] ?? "";
  const [secret] = secretNames(origin);
  return secret === undefined ? origin : `secret ${shownName(secret)}`;
}

/** A destination that both the agent and the fleet have is one target. */
export function targetsOf(
  lists: Record<AlertDelivery["source"], Destination[]>,
  wants: (destination: Destination) => boolean,
): Target[] {
  const targets = new Map<string, Target>();
  for (const source of ["agent", "fleet"] as const) {
    for (const destination of lists[source].filter(wants)) {
      const shown = { source, destination: labelOf(destination), format: destination.format };
      if (!targets.has(keyOf(destination))) targets.set(keyOf(destination), { destination, shown });
    }
  }
  return [...targets.values()];
}
