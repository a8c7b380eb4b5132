import { expect } from "vitest";
import { uniqueName } from "../../support/names.ts";
import { calling, relaying } from "../../support/replies.ts";

export const sending = (channel, content) => relaying("send_channel", { channel, content });

/** Sends one message, and then answers at the cost of nearly its whole output limit. */
export const passingOn = (channel) => (call) => ({
  ...(call.turn === 0 ? calling("send_channel", { channel, content: "Your turn." }) : { text: "Done." }),
  usage: { output: call.limit - 1 },
});

/** The contents of the messages that a model call was woken with. */
export const receivedIn = ({ input }) =>
  [...input.matchAll(/<message-.*>\n(.*)\n<\/message-/g)].map(([, text]) => text);

/** `members` is a list of [agent, its entry]. */
export async function makeTeam(holdfast, channels, members, more = {}) {
  const { client, http, list } = holdfast;
  const name = uniqueName("team");
  const path = `/v1/teams/${name}`;
  const params = { team: name };
  const definition = {
    channels: Object.fromEntries(channels.map((channel) => [channel, {}])),
    members: Object.fromEntries(members.map(([agent, entry = {}]) => [agent.name, entry])),
    ...more,
  };
  const created = await client.request("PUT /v1/teams/{team}", { params, body: definition });
  const chain = async ({ chain_id }) => (await http.get(`${path}/chains/${chain_id}`)).body;

  return {
    name,
    path,
    definition,
    created,
    chain,
    read: () => client.request("GET /v1/teams/{team}", { params }),
    change: (...changes) => client.request("POST /v1/teams/{team}/changes", { params, body: { changes } }),
    post: (channel, content = "Go.") =>
      client.request("POST /v1/teams/{team}/channels/{channel}/messages", {
        params: { ...params, channel },
        body: { content },
      }),
    /** Oldest first. */
    log: async (channel) => (await list(`${path}/channels/${channel}/messages`)).reverse(),
    /** Waits until no member has a run or is about to get one. */
    async settled() {
      const states = async () => (await http.get(path)).body.members.map(({ state }) => state);
      await expect.poll(states).not.toContain("working");
    },
  };
}

export const agents = (holdfast, count, ...how) =>
  Promise.all(Array.from({ length: count }, () => holdfast.agent(...how)));
