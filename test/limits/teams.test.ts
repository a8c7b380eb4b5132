import { expect, test } from "vitest";
import { TEAM_LIMITS } from "../../src/contract/limits.ts";
import { agents, makeTeam, receivedIn } from "../features/teams/support.ts";
import { sharedHoldfast } from "../support/holdfast.ts";
import { uniqueName } from "../support/names.ts";

const holdfast = await sharedHoldfast();
const { members, channels, wires, messageChars, batchMessages } = TEAM_LIMITS;

const named = (count, entry = {}) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`name-${index}`, entry]));
const lengthsIn = (call) => receivedIn(call).map(({ length }) => length);

test.each([
  [`${members} members`, { members: named(members + 1) }],
  [`${channels} channels`, { members: named(1), channels: named(channels + 1) }],
  [`${wires}`, { members: named(1, { output_wiring: Array(wires + 1).fill({ to: "name-0" }) }) }],
])("a team is refused past its limit of %s", async (limit, definition) => {
  const path = `/v1/teams/${uniqueName("team")}`;
  expect((await holdfast.http.put(path, definition)).body.error.message).toContain(limit);
  expect((await holdfast.http.get(path)).status).toBe(404);
});

test("a post that is too long is refused, and a wire cuts a long answer short", async () => {
  const writer = await holdfast.agent({}, { text: "x".repeat(messageChars + 1), usage: { output: 10 } });
  const reader = await holdfast.agent();
  const team = await makeTeam(holdfast, [], [[writer, { output_wiring: [{ to: reader.name }] }], [reader]]);
  await expect(team.post(writer.name, "x".repeat(messageChars + 1))).rejects.toThrow(`at most ${messageChars}`);

  await team.post(writer.name);
  await expect.poll(() => reader.calls).toHaveLength(1);
  const [{ content }] = await team.log(reader.name);
  expect([content.length, content.includes("Cut short here")]).toEqual([messageChars, true]);
});

test("a batch is bounded by its messages and by its characters, and the rest follow", async () => {
  const [many, long] = await agents(holdfast, 2);
  const team = await makeTeam(
    holdfast,
    [],
    [
      [many, { batch: true }],
      [long, { batch: true }],
    ],
  );
  const all = (action) => team.change(...[many, long].map(({ name }) => ({ action, member: name })));
  await all("stop_member");
  await Promise.all(Array.from({ length: batchMessages + 1 }, () => team.post(many.name, "x")));
  for (const _ of [1, 2, 3]) await team.post(long.name, "x".repeat(70_000));

  await all("start_member");
  await team.settled();
  expect(many.calls.map((call) => receivedIn(call).length)).toEqual([batchMessages, 1]);
  expect(long.calls.map(lengthsIn)).toEqual([[70_000, 70_000], [70_000]]);
});
