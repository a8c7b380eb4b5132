import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { sharedHoldfast } from "../../support/holdfast.ts";
import { scratch } from "../../support/scratch.ts";

const holdfast = await sharedHoldfast();

const EXAMPLE = join(import.meta.dirname, "../../../examples/newsroom");

test("the newsroom's writer revises once, its reviewer publishes, and its root receives all of it", async () => {
  const applied = await holdfast.cli(["team", "apply", join(EXAMPLE, "team.yaml")]);
  expect(applied.stdout).toContain("newsroom is at version 1, with 3 members.");
  expect(applied.stderr).toContain("There is a cycle: writer -> reviewer -> writer");

  const watching = holdfast.cli(["team", "watch", "newsroom"]);
  await expect.poll(() => watching.output.stderr).toContain("Watching");
  const sent = await holdfast.cli(["team", "send", "newsroom", "briefs", "Announce the timetable.", "--json"]);
  await expect
    .poll(() => watching.output.stdout)
    .toMatch(/Revise your draft[\s\S]*#published reviewer\n {4}From 3 May/);
  const latest = async () => (await holdfast.list("/v1/runs?agent=editor"))[0]?.output;
  await expect.poll(latest).toBe("The notice has passed review and is published.");

  const { stdout } = await holdfast.cli(["team", "chain", "newsroom", JSON.parse(sent.stdout).chain_id]);
  expect(stdout).toMatch(/^writer +channel +succeeded[\s\S]*^···reviewer +channel +succeeded/m);
  expect((await holdfast.cli(["team", "stop", "newsroom", "writer"])).stdout).toBe("newsroom is at version 2.\n");
});

test("a mistake in a team's file is named with its line, and nothing is pushed", async () => {
  const cwd = scratch();
  cpSync(join(EXAMPLE, "writer"), join(cwd, "unpushed"), { recursive: true });
  const text = "\uFEFFname: typo\r\nchannels:\r\n  briefs:\r\nmembers:\r\n  unpushed:\r\n    listen: [breifs]\r\n";
  writeFileSync(join(cwd, "team.yaml"), text);
  const { code, stderr } = await holdfast.cli(["team", "apply"], { cwd });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/team.yaml:6: .*`breifs`; did you mean `briefs`/)]);
  expect((await holdfast.http.get("/v1/agents/unpushed")).status).toBe(404);
});

test("the manual's team is a valid one", async () => {
  const [, text] = /```yaml\n(.*?)```/s.exec(readFileSync(join(EXAMPLE, "../../docs/teams.md"), "utf8"));
  const { name, folders: _, ...definition } = parse(text);
  expect((await holdfast.http.put(`/v1/teams/${name}?dry_run=true`, definition)).status).toBe(200);
});
