import { join } from "node:path";
import { expect, test } from "vitest";
import { gate, sequence, sharedHoldfast } from "../../support/holdfast.ts";
import { scratch } from "../../support/scratch.ts";
import { saidTo, sessionPath } from "./talk.ts";

const holdfast = await sharedHoldfast();

test("`chat` holds a conversation from a pipe, which `sessions` then lists, forks, sets, exports and deletes", async () => {
  const agent = await holdfast.agent({}, sequence("Hello, Ada.", "A cat."));
  const picture = join(scratch({ "cat.PNG": "meow" }), "cat.PNG");
  const stdin = `\uFEFFI am Ada.\r\n\r\n/attach ${picture}\r\n/etc is what?\r\n/cost\r\n/exit\r\nUnsaid.\r\n`;
  const talk = await holdfast.cli(["chat", agent.name, "-s", "ada"], { stdin });
  expect(talk).toMatchObject({ code: 0, stdout: "Hello, Ada.\nA cat.\n", stderr: expect.stringContaining("2 runs") });
  expect(saidTo(agent.calls[1])).toMatch(/\nI am Ada\.\nHello, Ada\..*\/etc is what\?$/s);
  expect(agent.calls[1].text).toContain(btoa("meow"));

  const sessions = async (name, ...rest) => (await holdfast.cli(["sessions", name, agent.name, ...rest])).stdout;
  const [forked, set, exported] = await Promise.all([
    sessions("fork", "ada", "side"),
    sessions("set", "ada", "--mode", "safe", "--json"),
    sessions("export", "ada"),
  ]);
  expect([forked, JSON.parse(set).settings]).toEqual(["Forked side, with 2 runs.\n", { permission_mode: "safe" }]);
  expect(exported).toContain("> Hello, Ada.");

  await sessions("delete", "ada");
  const [listed, shown] = await Promise.all([holdfast.cli(["sessions", agent.name]), sessions("show", "side")]);
  expect(listed.stdout).toMatch(/^NAME.*\nside +2 .*\n$/);
  expect(shown).toMatch(/> I am Ada\.\n {2}Hello, Ada\..*A cat\./s);
});

test("from a pipe, `chat` reads UTF-16 too, and stops at the first run that fails", async () => {
  const stdin = Buffer.from("\uFEFFОдин.\r\nДва.\r\n", "utf16le");
  const agent = await holdfast.agent({}, { error: { status: 400 } });
  expect((await holdfast.cli(["chat", agent.name], { stdin })).code).toBe(1);
  expect(agent.calls).toHaveLength(1);
  expect(saidTo(agent.calls[0])).toMatch(/\nОдин\.$/);
});

test("`run --attach` sends a file, and `steer` reaches that run while it works", async () => {
  const pause = gate();
  const agent = await holdfast.agent({}, sequence({ text: "A cat.", hold: pause.wait() }, "Un chat."));
  const picture = join(scratch({ "my cat.jpeg": "meow" }), "my cat.jpeg");
  const running = holdfast.cli(["run", agent.name, "What is it?", "--session", "s", "--attach", picture, "--json"]);
  expect((await agent.called()).text).toContain(`"media_type":"image/jpeg","data":"${btoa("meow")}"`);

  const { active_run_id: id } = (await holdfast.http.get(sessionPath(agent, "s"))).body;
  expect(await holdfast.cli(["steer", id, "In French."])).toMatchObject({ code: 0 });
  pause.open();
  expect(JSON.parse((await running).stdout)).toMatchObject({ output: "Un chat.", steering: [{ input: "In French." }] });
});
