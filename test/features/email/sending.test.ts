import { randomUUID } from "node:crypto";
import { expect, inject, test } from "vitest";
import { sharedHoldfast, turns } from "../../support/holdfast.ts";
import { ADA, mailAgent, sentTexts } from "./mailbox.ts";

const holdfast = await sharedHoldfast();
const timesSent = (text) => sentTexts(inject("holdfast")).filter((sent) => sent === text).length;

const sending = (...inputs) => turns(...inputs.map((input) => ({ calls: [{ name: "send_email", input }] })), "Done.");
const writer = (config, reply) => mailAgent(holdfast, { tools: ["send_email"], ...config }, reply);
const decide = ({ id }, body) => holdfast.client.request("POST /v1/approvals/{id}", { params: { id }, body });

async function pending({ name }) {
  const read = async () => (await holdfast.http.get(`/v1/approvals?status=pending&agent=${name}`)).body.items;
  await expect.poll(read).toHaveLength(1);
  return (await read())[0];
}

test("a reply is sent once a person has seen its recipient, subject and text", async () => {
  const text = randomUUID();
  const agent = await writer({}, sending({ text }));
  const run = await agent.hear({ headers: { Subject: "RE: Lunch", "Reply-To": "eve@example.net" } });

  const approval = await pending(agent);
  expect(approval).toMatchObject({ tool: "send_email", risk: "high_risk" });
  expect(approval.input).toEqual({ to: ADA, subject: "Re: Lunch", text });
  expect(timesSent(text)).toBe(0);

  await decide(approval, { decision: "approve" });
  expect((await holdfast.ended(run)).tool_calls).toMatchObject([{ status: "ok", output: `Sent to ${ADA}.` }]);
  await expect.poll(() => timesSent(text)).toBe(1);
});

test("yolo, `allow`, a hook's consent and `always` together still leave each mail to a person", async () => {
  const hook = await holdfast.receiver({ body: { action: "allow" } });
  const { name: secret } = await holdfast.secret(`whsec_${btoa(randomUUID())}`);
  const [first, second] = [randomUUID(), randomUUID()].map((text) => ({ to: ADA, subject: "Hi", text }));
  const config = {
    permission_mode: "yolo",
    allow: ["send_email", "*"],
    hooks: [{ at: "before_tool", url: hook.url, secret }],
  };
  const agent = await writer(config, sending(first, second));
  const run = await agent.start("Write.", { session: "one" });

  const approval = await pending(agent);
  expect(approval.input).toEqual(first);
  const always = await holdfast.http.post(`/v1/approvals/${approval.id}`, { decision: "approve", always: true });
  expect(always.status).toBe(200);
  await expect.poll(async () => (await pending(agent)).input).toEqual(second);
  await decide(await pending(agent), { decision: "deny" });

  expect((await holdfast.ended(run)).tool_calls).toMatchObject([{ status: "ok" }, { status: "denied" }]);
  await expect.poll(() => timesSent(first.text)).toBe(1);
  expect(timesSent(second.text)).toBe(0);
});

test("what a hook rewrites is what the person is shown", async () => {
  const input = { to: "bo@example.org", subject: "Changed", text: "By the hook." };
  const hook = await holdfast.receiver({ body: { input } });
  const { name: secret } = await holdfast.secret(`whsec_${btoa(randomUUID())}`);
  const agent = await writer({ hooks: [{ at: "before_tool", url: hook.url, secret }] }, sending({ text: "Mine." }));
  const run = await agent.hear();
  expect((await pending(agent)).input).toEqual(input);
  await holdfast.cancel(run);
});

test("a sub-agent's mail waits too, and an unanswered approval sends nothing", async () => {
  const text = randomUUID();
  const config = { permission_mode: "yolo", approval_timeout_s: 0.2 };
  const agent = await writer(config, (call) => {
    if (call.system.includes("You are the clerk.")) return sending({ text })(call);
    return turns({ calls: [{ name: "clerk", input: { input: "Answer it." } }] }, "Done.")(call);
  });
  await agent.configure({ subagents: { clerk: { instructions: `${agent.cue}\nYou are the clerk.` } } });

  await holdfast.ended(await agent.hear());
  expect(agent.calls.flatMap(({ results }) => results)).toContainEqual(expect.stringContaining("nobody approved it"));
  expect(timesSent(text)).toBe(0);
});

test("no file can give send_email a lower class, or its name to another tool", async () => {
  const agent = await writer({}, "OK.");
  await expect(agent.commit({ "tools.md": "## Tool classification\n\n- send_email: read_only\n" })).rejects.toThrow(
    "always high_risk",
  );
  await expect(agent.configure({ http_tools: { send_email: { url: "https://example.com" } } })).rejects.toThrow(
    "a built-in tool",
  );
});

test("a mail with no single plain recipient is refused before anyone is asked", async () => {
  const recipients = [undefined, `${ADA}, eve@example.net`, `${ADA}\r\nBcc: eve@example.net`, "ada@ex\u0430mple.com"];
  const agent = await writer({}, sending(...recipients.map((to) => ({ to, subject: "Hi", text: "Hello." }))));
  expect((await agent.run()).tool_calls).toMatchObject(
    recipients.map(() => ({ status: "error", output: expect.stringMatching(/^invalid_tool_input: /) })),
  );
});

test("an agent that only receives mail has no way to send any", async () => {
  const agent = await mailAgent(holdfast, {}, sending({ text: "Hello." }));
  expect((await holdfast.ended(await agent.hear())).tool_calls[0].output).toMatch(/^unknown_tool: /);
});
