import { expect, test, vi } from "vitest";
import { authenticationProblem } from "../../../src/features/email/authentication.ts";
import { readHead } from "../../../src/features/email/read.ts";
import { autoReplyReason } from "../../../src/features/email/screen.ts";
import { sendEmail } from "../../../src/features/email/send-email.ts";
import { sessionOfThread } from "../../../src/features/email/threads.ts";
import { objectDatabase } from "../../support/object-storage.ts";
import { ADA, compose } from "./mailbox.ts";

// What the local runtime cannot show: it takes no mail without a Message-ID or a sender, and never refuses to send.

const to = "desk@agents.example";
const headOf = (mail, from = ADA) => readHead(compose({ to, ...mail }), { from, to });
const results = (text) => ({ key: "authentication-results", value: text });
const ours = (text) => results(`mx.cloudflare.net; ${text}`);
const HOP = { key: "received", value: "from somewhere" };
const PASS = "dmarc=pass header.from=example.com";

test.each([
  ["DMARC", [HOP, ours(PASS), HOP]],
  [
    "other letter case, a version and comments",
    [results("MX.Cloudflare.net 1; DMARC=Pass (p=none; sp=none) header.from=Example.com")],
  ],
  [
    "its own DKIM, where it has no DMARC",
    [ours("dkim=pass header.d=mailer.example; dkim=pass header.d=example.com; dmarc=none")],
  ],
])("a domain is proved by %s", (_, headers) => {
  expect(authenticationProblem(headers, "example.com")).toBeUndefined();
});

test.each([
  ["a pass below the receiver's failure", [ours("dmarc=fail header.from=example.com"), ours(PASS)]],
  ["a pass from an earlier hop", [HOP, HOP, ours(PASS)]],
  ["another server's pass", [results(`mx.cloudflare.net.example; ${PASS}`), ours(PASS)]],
  ["a pass for a domain that only begins alike", [ours(`${PASS}.example`)]],
  ["a pass in a comment", [ours(`spf=none (; ${PASS} ;)`)]],
  ["a pass in the quoted envelope", [ours(`spf=pass smtp.mailfrom="; ${PASS} ;"@example.net; dmarc=fail`)]],
  [
    "DKIM in the quoted envelope",
    [ours('dmarc=none; spf=pass smtp.mailfrom="; dkim=pass header.d=example.com ;"@example.net')],
  ],
  ["DKIM where DMARC fails", [ours("dkim=pass header.d=example.com; dmarc=fail header.from=example.com")]],
  ["another domain's DKIM", [ours("dkim=pass header.d=example.net; dmarc=none")]],
  ["SPF alone", [ours("dkim=none; dmarc=none; spf=pass smtp.mailfrom=ada@example.com")]],
])("a domain is not proved by %s", (_, headers) => {
  expect(authenticationProblem(headers, "example.com")).toBeTypeOf("string");
});

test("a mail with no Message-ID is known by its content, whichever way it came", async () => {
  const idOf = async (body, Received) => (await headOf({ body, headers: { "Message-ID": null, Received } })).id;
  expect(await idOf("One", "by a")).toBe(await idOf("One", "by b"));
  expect(await idOf("One", "by a")).not.toBe(await idOf("Two", "by a"));
});

test("a mail with bare line feeds reads the same, and one with endless headers is refused", async () => {
  const raw = compose({ to });
  const envelope = { from: ADA, to };
  const { headers: _, ...head } = await readHead(raw, envelope);
  expect(await readHead(Buffer.from(raw.toString().replaceAll("\r", "")), envelope)).toMatchObject(head);
  await expect(headOf({ headers: { "X-Long": "x".repeat(300_000) } })).rejects.toThrow("headers are too long");
});

test("an empty envelope sender marks a bounce", async () => {
  expect(autoReplyReason(await headOf({}, ""))).toContain("bounce");
});

function sendWith(send, recipient = ADA) {
  const db = objectDatabase("agent");
  const spec = { email: { domain: to.split("@")[1] } };
  const tool = sendEmail.create({ agent: to.split("@")[0], db, platform: { mailer: send && { send } } }, spec);
  const scope = { session: "email-1", mail: { from: ADA, subject: "Lunch", ids: ["<1@x>", "<2@x>"] } };
  const input = tool.resolve({ to: recipient, subject: "Re:\r\nLunch", text: "Yes." }, { scope });
  return {
    tool,
    sessionOf: (ids) => sessionOfThread(db, ids),
    sent: tool.run(input, { scope, spec, signal: new AbortController().signal }),
  };
}

test("a reply to the sender stays in its thread, and a mail to anyone else is told nothing of it", async () => {
  const send = vi.fn(async () => ({ messageId: "3@x" }));
  const reply = sendWith(send);
  await reply.sent;
  const headers = { "In-Reply-To": "<2@x>", References: "<1@x> <2@x>" };
  expect(send).toHaveBeenLastCalledWith({ from: to, to: ADA, subject: "Re: Lunch", text: "Yes.", headers });
  expect(reply.sessionOf(["<3@x>"])).toBe("email-1");

  const other = sendWith(send, "bo@example.org");
  await other.sent;
  expect(send.mock.lastCall[0].headers).toBeUndefined();
  expect(other.sessionOf(["<3@x>"])).not.toBe("email-1");
});

test("only the binding's own refusal counts as not sent, and a call that was cut off is not made again", async () => {
  const failing = (code) => sendWith(() => Promise.reject(Object.assign(new Error("No."), { code })));
  await expect(failing("E_SENDER_NOT_VERIFIED").sent).rejects.toMatchObject({ code: "tool_failed" });
  await expect(failing("E_INTERNAL_SERVER_ERROR").sent).rejects.toMatchObject({ name: "Error" });
  const unbound = sendWith(undefined);
  await expect(unbound.sent).rejects.toMatchObject({ code: "not_configured" });
  expect(unbound.tool.idempotent).toBe(false);
});
