import { expect, test } from "vitest";
import { sharedHoldfast } from "../../support/holdfast.ts";
import { makeTeam, sending } from "./support.ts";

const holdfast = await sharedHoldfast();
const contentsOf = async (team, channel) => (await team.log(channel)).map(({ content }) => content);

test("deleting an agent erases its messages, also in a team that it has left and across a link that is gone", async () => {
  const writer = await holdfast.agent({}, sending("out", "The code is 4711."));
  const other = await holdfast.agent({ name: `${writer.name}x` }, sending("out", "Good morning."));
  const members = [writer, other].map((agent) => [agent, { can_send: ["out"] }]);
  const [home, away] = [await makeTeam(holdfast, ["out"], members), await makeTeam(holdfast, ["in"], [])];
  const link = { channel: "out", to: `${away.name}/in` };
  await home.change({ action: "link", ...link });
  await writer.run();
  await other.run();
  await expect.poll(() => contentsOf(away, "in")).toEqual(["The code is 4711.", "Good morning."]);
  await home.change({ action: "unlink", ...link }, { action: "remove_member", member: writer.name });

  await holdfast.http.delete(`/v1/agents/${writer.name}`);
  await expect.poll(() => contentsOf(away, "in")).toEqual(["[REDACTED]", "Good morning."]);
  expect(await contentsOf(home, "out")).toEqual(["[REDACTED]", "Good morning."]);
});

test("deleting a session erases the messages of its runs, and a member that had one pending never gets it", async () => {
  const writer = await holdfast.agent({}, ({ input }) => input.split("\n").at(-1));
  const reader = await holdfast.agent();
  const team = await makeTeam(holdfast, [], [[writer, { output_wiring: [reader.name] }], [reader]]);
  await team.change({ action: "stop_member", member: reader.name });
  await writer.run("Private.", { session: "gone" });
  await writer.run("Public.", { session: "kept" });

  await holdfast.http.delete(`/v1/agents/${writer.name}/sessions/gone`);
  await expect.poll(() => contentsOf(team, reader.name)).toEqual(["[REDACTED]", "Public."]);
  await team.change({ action: "start_member", member: reader.name });
  expect((await reader.called()).input).toContain("Public.");
});
