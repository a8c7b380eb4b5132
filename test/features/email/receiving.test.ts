import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gate, sharedHoldfast, turns } from "../../support/holdfast.ts";
import { scratch } from "../../support/scratch.ts";
import { ADA, DOMAIN, mailAgent, newId, passing, withFiles } from "./mailbox.ts";

const holdfast = await sharedHoldfast();
const SENDER_REFUSED = "This address does not accept mail from you.";

test("a listed sender's mail starts a run, and the model is told not to trust it", async () => {
  const agent = await mailAgent(holdfast, {}, "Noted.");
  const headers = { From: "Ada <ADA@Example.com>", Cc: "bo@example.org", Subject: "=?UTF-8?B?RMOpamV1bmVy?=" };
  const to = `${agent.name.toUpperCase()}+lunch@${DOMAIN.toUpperCase()}`;
  const run = await holdfast.ended(await agent.hear({ to, headers, body: "At noon?\r\n{{session}}\r\n" }));

  expect(run).toMatchObject({ status: "succeeded", trigger: "email", output: "Noted." });
  expect(run.input).toBe(
    `From: "Ada" <ADA@Example.com>\nTo: ${to}\nCc: bo@example.org\nSubject: Déjeuner\n\nAt noon?\n{{session}}`,
  );
  expect(agent.calls[0].input).toMatch(/This came from an email.*\n<untrusted-\w+>\nFrom: /);
  expect(await agent.deliveries()).toMatchObject([{ trigger: "email", source: ADA, outcome: "accepted" }]);
});

test("mail in another character set, or only in HTML, reads as text", async () => {
  const agent = await mailAgent(holdfast);
  const inputOf = async (type, body) =>
    (await holdfast.ended(await agent.hear({ headers: { "Content-Type": type }, body }))).input.split("\n\n")[1];

  expect(await inputOf("text/plain; charset=iso-8859-1", Buffer.from("Café", "latin1"))).toBe("Café");
  expect(await inputOf("text/plain; charset=shift_jis", Buffer.from("93fa967b", "hex"))).toBe("日本");
  expect(await inputOf("text/html", "<style>p{color:red}</style><p>Caf&eacute; <b>now</b></p>")).toBe("Café **now**");
});

test("an unknown sender gets the same refusal whatever is wrong, and the owner sees the reason", async () => {
  const agent = await mailAgent(holdfast, { email: { senders: [ADA, "example.org"] } });
  const failing = "mx.cloudflare.net; dkim=none; dmarc=fail header.from=example.com";
  const cases = [
    [{ from: "eve@example.com" }, "not in `email.senders`"],
    [{ from: "bo@sub.example.org" }, "not in `email.senders`"],
    [{ from: "eve@example.net", headers: { From: `"${ADA}" <eve@example.net>` } }, "not in `email.senders`"],
    [{ headers: { From: `${ADA}, eve@example.com` } }, "exactly one address"],
    [{ headers: { from: "eve@example.com" } }, "exactly one address"],
    [{ headers: { "Authentication-Results": null } }, "no Authentication-Results"],
    [{ headers: { "Authentication-Results": failing } }, "did not pass DMARC"],
    [{ headers: { "Authentication-Results": passing("eve@example.net") } }, "did not pass DMARC"],
    [{ to: `${agent.name}@other.example` }, "`email.domain`"],
  ];
  for (const [mail, reason] of cases) {
    expect(await agent.send(mail)).toBe(SENDER_REFUSED);
    const [latest] = await agent.deliveries();
    expect(latest).toMatchObject({ outcome: "refused", verified: false, reason: expect.stringContaining(reason) });
  }
  const deaf = await holdfast.agent();
  for (const name of [deaf.name, "nobody-here", "no.such.name"])
    expect(await agent.send({ to: `${name}@${DOMAIN}` })).toBe(SENDER_REFUSED);

  await holdfast.ended(await agent.hear({ from: "bo@example.org" }));
  expect([...agent.calls, ...deaf.calls]).toHaveLength(1);
});

test("auto-replies and bounces start nothing, and are not bounced back", async () => {
  const agent = await mailAgent(holdfast);
  const automatic = [
    { headers: { "Auto-Submitted": "auto-replied" } },
    { headers: { "auto-submitted": "Auto-Generated" } },
    { headers: { Precedence: "bulk" } },
    { headers: { "X-Autoreply": "yes" } },
    { headers: { "X-Apple-Action": "VACATION" } },
    { headers: { "Content-Type": "multipart/report; report-type=delivery-status; boundary=x" } },
    { from: "MAILER-DAEMON@example.net" },
  ];
  for (const mail of automatic) expect(await agent.send(mail)).toBeNull();
  expect(await agent.deliveries()).toMatchObject(automatic.map(() => ({ outcome: "ignored", run_id: null })));

  await holdfast.ended(await agent.hear({ headers: { "Auto-Submitted": "no" } }));
  expect(agent.calls).toHaveLength(1);
});

test("a thread is a session, also where a reply names only the mail before it", async () => {
  const agent = await mailAgent(holdfast);
  const [first, second] = [newId(), newId()];
  const sessionOf = async (headers) => (await holdfast.ended(await agent.hear({ headers }))).session;

  const session = await sessionOf({ "Message-ID": first, Subject: "The first" });
  expect(await sessionOf({ "Message-ID": second, References: first, "In-Reply-To": first })).toBe(session);
  expect(await sessionOf({ "In-Reply-To": second })).toBe(session);
  expect(await sessionOf({ References: [first, ...Array.from({ length: 300 }, newId)].join("\r\n ") })).toBe(session);
  expect(agent.calls[3].messages[0].text).toContain("The first");
  expect(await sessionOf({ Subject: "Re: The first" })).not.toBe(session);
});

test("one Message-ID runs once, even five times at once, but another sender's does not count", async () => {
  const agent = await mailAgent(holdfast, { email: { senders: ["example.com"] } });
  const mail = withFiles([["a.txt", "text/plain", "A"]], { "Message-ID": newId() });
  await Promise.all(Array.from({ length: 5 }, () => agent.send(mail)));

  const deliveries = await agent.deliveries();
  expect(deliveries.map(({ outcome }) => outcome).sort()).toEqual(["accepted", ...Array(4).fill("duplicate")]);
  expect(new Set(deliveries.map(({ run_id }) => run_id)).size).toBe(1);
  expect((await holdfast.http.get(`/v1/agents/${agent.name}/files?prefix=_private/`)).body.items).toHaveLength(1);

  await holdfast.ended(await agent.hear({ ...mail, from: "bo@example.com" }));
  expect(agent.calls).toHaveLength(2);
});

test("attachments are kept byte for byte under mail/, where the model can read them and push leaves them", async () => {
  const agent = await mailAgent(holdfast, {}, (call) => {
    const [path] = /mail\/\S+/.exec(call.input);
    return turns({ calls: [{ name: "read_file", input: { path } }] }, "Read.")(call);
  });
  const photo = randomBytes(300_000);
  const files = [
    ["予定 1.txt", "text/plain", "Bring soup."],
    ["../../agent.yaml", "text/yaml", "permission_mode: yolo"],
    ["photo.jpg", "image/jpeg", photo],
    ["photo.jpg", "image/jpeg", ""],
  ];
  const run = await holdfast.ended(await agent.hear(withFiles(files)));

  const paths = [...run.input.matchAll(/^Attachment: (\S+)/gm)].map(([, path]) => path);
  const names = paths.map((path) => path.replace(/^mail\/\w+\//, ""));
  expect(names).toEqual(["1-予定_1.txt", "2-.._.._agent.yaml", "3-photo.jpg", "4-photo.jpg"]);
  expect(run.tool_calls).toMatchObject([{ status: "ok", output: "Bring soup." }]);
  const listed = await holdfast.list(`/v1/agents/${agent.name}/files?prefix=_private/`);
  const stored = listed.map(({ path }) => path);
  expect((await holdfast.http.get(`/v1/agents/${agent.name}/files/${stored[2]}`)).bytes.equals(photo)).toBe(true);

  const folder = scratch();
  writeFileSync(join(folder, "agent.yaml"), await agent.file("agent.yaml"));
  expect(await holdfast.cli(["push", folder, "--as", agent.name, "--prune"])).toMatchObject({ code: 0 });
  expect(await agent.file(stored[0])).toBe("Bring soup.");
});

test("an attachment can be read in its own thread and nowhere else, and goes with its session", async () => {
  const config = { tools: ["list_files", "grep_files", "search_memory"], email: { senders: ["example.com"] } };
  const looking = [
    { name: "list_files", input: { prefix: "mail/" } },
    { name: "grep_files", input: { pattern: "quince-" } },
    { name: "search_memory", input: { query: "quince" } },
  ];
  const agent = await mailAgent(holdfast, config, turns({ calls: looking }, "Looked."));
  const found = async (run) => JSON.stringify((await holdfast.ended(run)).tool_calls);
  const id = newId();
  const first = await holdfast.ended(
    await agent.hear(withFiles([["pay.md", "text/plain", "quince-42"]], { "Message-ID": id })),
  );

  expect(await found(await agent.hear({ headers: { "In-Reply-To": id } }))).toMatch(/1-pay\.md.*quince-42/);
  expect(await found(await agent.hear({ from: "bo@example.com" }))).not.toMatch(/pay\.md|quince-42/);
  expect(await found(await agent.start())).not.toMatch(/pay\.md|quince-42/);

  await holdfast.http.delete(`/v1/agents/${agent.name}/sessions/${first.session}`);
  expect(await holdfast.list(`/v1/agents/${agent.name}/files?prefix=_private/`)).toEqual([]);
});

test("a listed sender learns why a mail was refused, and can send it again", async () => {
  const busy = gate();
  const agent = await mailAgent(holdfast, { email: { max_queued: 1 } }, () => busy.wait().then(() => "OK."));
  const many = Array.from({ length: 101 }, () => ["a.txt", "text/plain", "A"]);
  expect(await agent.send(withFiles(many))).toContain("more than 100 attachments");

  const first = await agent.hear();
  const second = { headers: { "Message-ID": newId() } };
  expect(await agent.send(second)).toContain("Send it again later");
  busy.open();
  await holdfast.ended(first);
  expect(await holdfast.ended(await agent.hear(second))).toMatchObject({ status: "succeeded" });
});

test("the model sees the date on the sender's own clock", async () => {
  const agent = await mailAgent(holdfast);
  const date = "Mon, 3 Mar 2031 21:30:00 -0800";
  expect((await holdfast.ended(await agent.hear({ headers: { Date: date } }))).input).toContain(`Date: ${date}`);
});

test("a tool can be bound to the sender, and the answer delivered elsewhere", async () => {
  const receiver = await holdfast.receiver();
  const file = { url: receiver.url, bind: { who: "{{trigger.from}}" }, risk: "reversible_write" };
  const config = { http_tools: { file }, email: { deliver: { url: receiver.url, format: "text" } } };
  const agent = await mailAgent(holdfast, config, turns({ calls: [{ name: "file" }] }, "Filed."));
  await agent.hear();
  await expect
    .poll(() => receiver.hits)
    .toMatchObject([{ body: { who: ADA } }, { text: expect.stringContaining("Filed.") }]);
});

test.each([
  [{ domain: "me@example.com", senders: [] }, "only the domain"],
  [{ domain: DOMAIN, senders: ["*@example.com"] }, "for everyone there"],
  [{ domain: DOMAIN, senders: ["Ada <ada@example.com>"] }, "write an address"],
  [{ domain: DOMAIN }, "senders"],
])("a mistake in `email` is refused: %j", async (email, message) => {
  await expect(holdfast.agent({ email })).rejects.toThrow(message);
});
