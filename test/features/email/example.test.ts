import { expect, inject, test } from "vitest";
import { exampleFile, pushExample } from "../../support/example.ts";
import { sharedHoldfast } from "../../support/holdfast.ts";
import { post, sentTexts } from "./mailbox.ts";

const holdfast = await sharedHoldfast();

test("the mail assistant notes the action items, and its draft goes out once it is approved", async () => {
  const api = "/v1/agents/mail-assistant";
  expect((await pushExample(holdfast, "mail-assistant")).diagnostics).toEqual([]);
  const envelope = { from: "you@example.com", to: "mail-assistant@agents.example.com" };
  expect(await post(holdfast, exampleFile("mail-assistant/samples/launch.eml"), envelope)).toBeNull();
  const [{ run_id }] = (await holdfast.http.get(`${api}/deliveries`)).body.items;

  const { id, input: draft } = await holdfast.seen(run_id, "approval.requested");
  expect(draft).toMatchObject({ to: envelope.from, subject: "Re: Before the launch" });
  await holdfast.http.post(`/v1/approvals/${id}`, { decision: "approve" });

  const { status, captures } = await holdfast.ended(run_id);
  expect(status).toBe("succeeded");
  expect((await holdfast.http.get(`${api}/files/${captures[0]}`)).text).toContain("Send the press kit by Thursday");
  await expect.poll(() => sentTexts(inject("holdfast"))).toContain(draft.text);
});
