import type { FeedEvent, FeedFilter } from "../../contract/feed.ts";

/** An event passes if it fits one value of each list that is given. The kind `run` stands for every `run.*`. */
export function passes(event: FeedEvent, { kind, team, agent, channel }: FeedFilter): boolean {
  const fits = (list: string | undefined, ...values: (string | null | undefined)[]) =>
    list === undefined || list.split(",").some((wanted) => values.includes(wanted));
  const sender = event.event === "channel.message" ? event.data.sender : undefined;
  return (
    fits(kind, event.event, event.event.split(".")[0]) &&
    fits(team, event.team) &&
    fits(channel, event.channel) &&
    fits(agent, "agent" in event ? event.agent : sender)
  );
}
