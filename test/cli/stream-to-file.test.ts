import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { holdfastCommand } from "../support/command.ts";
import { listen } from "../support/loopback.ts";
import { scratch } from "../support/scratch.ts";

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
  ["SIGHUP", 129],
])("a download that is stopped with %s leaves no partial file", async (signal, code) => {
  const server = await listen((_, response) => response.write("The start"));
  onTestFinished(server.close);
  const [cwd, env] = [scratch(), { HOLDFAST_URL: server.url, HOLDFAST_TOKEN: "a-token" }];
  const command = holdfastCommand(["export", "ada"], { cwd, env, fresh: true });
  await expect.poll(() => readdirSync(cwd)).toHaveLength(1);

  command.child.kill(signal);
  expect([(await command).code, readdirSync(cwd)]).toEqual([code, []]);
});
