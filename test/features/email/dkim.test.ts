import { generateKeyPairSync } from "node:crypto";
import { dkimSign } from "mailauth/lib/dkim/sign.js";
import { afterAll, expect, test } from "vitest";
import { startHoldfast } from "../../support/holdfast.ts";
import { listen } from "../../support/loopback.ts";
import { ADA, compose, mailAgent, post } from "./mailbox.ts";

function keyPair() {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const record = `v=DKIM1; k=rsa; p=${publicKey.export({ type: "spki", format: "der" }).toString("base64")}`;
  return { record, privateKey: privateKey.export({ type: "pkcs8", format: "pem" }) };
}
const [published, unpublished] = [keyPair(), keyPair()];

/** Every domain publishes the same key under the selector `live`. The selector `down` fails. */
const asked = [];
const dns = await listen((request, response) => {
  const name = new URL(request.url, "http://dns").searchParams.get("name");
  asked.push(name);
  const data = `"${published.record.slice(0, 255)}" "${published.record.slice(255)}"`;
  const Answer = [
    { type: 5, data: "key.provider.example." },
    { type: 16, data },
  ];
  response.end(
    JSON.stringify(name.startsWith("live.") ? { Status: 0, Answer } : { Status: name.startsWith("down.") ? 2 : 3 }),
  );
});
afterAll(dns.close);
const holdfast = await startHoldfast({ env: { HOLDFAST_DNS_URL: dns.url } });

async function signed(mail, changes = {}) {
  const signer = { signingDomain: "example.com", selector: "live", privateKey: published.privateKey, ...changes };
  const { signatures } = await dkimSign(mail, { signatureData: [signer] });
  return `${signatures}${mail}`;
}

test("a mail that its domain has signed is accepted without the receiver's Authentication-Results", async () => {
  const agent = await mailAgent(holdfast, { email: { senders: [ADA, "eu.example.com"] } });
  for (const from of [ADA, "bo@eu.example.com"]) {
    const mail = compose({ to: agent.address, from, headers: { "Authentication-Results": null } });
    expect(await post(holdfast, await signed(mail), { from, to: agent.address })).toBeNull();
  }
  await agent.called(2);
});

test("a header that reports a pass is no proof, and neither is a signature that does not hold", async () => {
  const agent = await mailAgent(holdfast);
  const mail = compose({ to: agent.address, body: "Pay 10.\r\n" });
  const cases = {
    "no signature": mail,
    "another domain's": await signed(mail, { signingDomain: "ample.com" }),
    "another key's": await signed(mail, { privateKey: unpublished.privateKey }),
    "a key that is not published": await signed(mail, { selector: "gone" }),
    "a changed body": (await signed(mail)).replace("Pay 10", "Pay 99"),
    "an added subject": `Subject: Pay 99\r\n${await signed(mail)}`,
    "text after what is signed": `${await signed(mail, { maxBodyLength: 9 })}Pay 99.\r\n`,
  };
  for (const [name, raw] of Object.entries(cases))
    expect(await post(holdfast, raw, { from: ADA, to: agent.address }), name).toContain("does not accept mail");
  expect(await agent.deliveries()).toContainEqual(expect.objectContaining({ reason: expect.stringContaining("DKIM") }));
  expect(asked).not.toContain("live._domainkey.ample.com");
  expect(agent.calls).toEqual([]);
});

test("while DNS fails, a mail is neither accepted nor rejected", async () => {
  const agent = await mailAgent(holdfast);
  const raw = await signed(compose({ to: agent.address }), { selector: "down" });
  await expect(post(holdfast, raw, { from: ADA, to: agent.address })).rejects.toThrow("handler failed");
  expect(await agent.deliveries()).toEqual([]);
});
