import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ROOT } from "../../src/cli/paths.ts";
import { applyTeam } from "../../src/cli/team/apply.ts";
import type { Client } from "../../src/sdk/client/index.ts";

const PRICE = { input: 3, output: 15 };
const POLL_MS = 50;

/** Has the newsroom write one notice. */
export async function runNewsroom(client: Client): Promise<void> {
  const prices = Object.fromEntries(["writer", "reviewer", "editor"].map((name) => [`scripted/${name}`, PRICE]));
  await client.request("PATCH /v1/settings", { body: { prices } });
  const { name: team } = await applyTeam(client, join(ROOT, "examples/newsroom"), {});
  const { chain_id: id } = await client.request("POST /v1/teams/{team}/channels/{channel}/messages", {
    params: { team, channel: "briefs" },
    body: { content: "Announce the new ferry timetable." },
  });
  const read = () => client.request("GET /v1/teams/{team}/chains/{id}", { params: { team, id } });
  while ((await read()).status === "active") await sleep(POLL_MS);
}
