import { expect, test } from "vitest";
import { startHoldfast } from "../../support/holdfast.ts";
import { mailAgent, newId } from "../email/mailbox.ts";
import { hookedAgent, SCHEMES } from "./sender.ts";

const holdfast = await startHoldfast();

test("one delivery, five times at once and again after a restart, is one run, which a crash does not lose", async () => {
  // Paused, so that the kill finds every run accepted and none begun.
  await holdfast.http.patch("/v1/settings", { paused: true });
  const hooks = await Promise.all(
    SCHEMES.map(async (scheme) => {
      const agent = await hookedAgent(holdfast, { scheme });
      const delivery = await agent.sign();
      const replies = await Promise.all(Array.from({ length: 5 }, () => agent.post(delivery)));
      const reply = { status: 202, body: { run_id: replies[0].body.run_id } };
      expect(replies).toMatchObject(Array(5).fill(reply));
      return { agent, delivery, reply };
    }),
  );
  const desk = await mailAgent(holdfast);
  const mail = { headers: { "Message-ID": newId() } };
  const mailRun = await desk.hear(mail);

  await holdfast.restart();
  await holdfast.http.patch("/v1/settings", { paused: false });

  for (const { agent, delivery, reply } of hooks) {
    expect(await holdfast.ended(reply.body.run_id)).toMatchObject({ status: "succeeded" });
    expect(await agent.post(delivery)).toMatchObject(reply);
    expect(await agent.deliveries()).toMatchObject([
      ...Array(5).fill({ outcome: "duplicate" }),
      { outcome: "accepted" },
    ]);
    expect(agent.calls).toHaveLength(1);
  }
  expect(await holdfast.ended(mailRun)).toMatchObject({ status: "succeeded" });
  expect(await desk.hear(mail)).toBe(mailRun);
  expect(desk.calls).toHaveLength(1);
});
