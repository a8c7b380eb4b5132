import { expect, test } from "vitest";
import { gate, startFaultyHoldfast } from "../../support/holdfast.ts";
import { agents, makeTeam, receivedIn } from "./support.ts";

test("messages arrive once and in order though jobs are lost, repeated and cut off by a restart", async () => {
  const holdfast = await startFaultyHoldfast();
  const [writer, editor] = await agents(holdfast, 2, {}, (call) => `Draft ${receivedIn(call)}`);
  const members = [[writer, { listen: ["briefs"], output_wiring: [editor.name] }], [editor]];
  const team = await makeTeam(holdfast, ["briefs"], members);

  const lost = gate();
  holdfast.checkpoints.on("jobs", team.name, () => {
    lost.open();
    return [];
  });
  for (const text of ["1", "2", "3"]) await team.post("briefs", text);
  await lost.wait();
  await holdfast.kill();
  holdfast.checkpoints.clear();
  holdfast.checkpoints.on("jobs", team.name, (jobs) => [...jobs, ...jobs, ...jobs]);
  await holdfast.start();

  await editor.called(3);
  await team.settled();
  expect(writer.calls.flatMap(receivedIn)).toEqual(["1", "2", "3"]);
  expect(editor.calls.flatMap(receivedIn)).toEqual(["Draft 1", "Draft 2", "Draft 3"]);
});
