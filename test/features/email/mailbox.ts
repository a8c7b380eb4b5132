import { randomUUID } from "node:crypto";
import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const ADA = "ada@example.com";
export const DOMAIN = "agents.example";

export const newId = () => `<${randomUUID()}@example.com>`;

/** As Cloudflare Email Routing words them for a sender who passes. */
export function passing(from) {
  const [, domain] = from.split("@");
  return [
    "mx.cloudflare.net;",
    `dkim=pass header.d=${domain} header.s=s1 header.b="Ab/cd+Ef";`,
    `dmarc=pass header.from=${domain} policy.dmarc=reject;`,
    `spf=pass (mx.cloudflare.net: domain of ${from} designates 192.0.2.1 as permitted sender) smtp.mailfrom=${from}`,
  ].join("\r\n\t");
}

/** A whole mail. A header that is null is left out. */
export function compose({ to, from = ADA, headers = {}, body = "Hello." }) {
  const all = {
    Received: "from mail.example.com (192.0.2.1) by cloudflare-email.net (cloudflare) id abc",
    "Authentication-Results": passing(from),
    From: from,
    To: to,
    Subject: "Lunch",
    "Message-ID": newId(),
    ...headers,
  };
  const lines = Object.entries(all).flatMap(([name, value]) => (value === null ? [] : `${name}: ${value}`));
  return Buffer.concat([Buffer.from(`${lines.join("\r\n")}\r\n\r\n`), Buffer.from(body)]);
}

/** The `headers` and `body` of a mail with these files, each `[name, type, content]`. */
export function withFiles(files, headers = {}) {
  const parts = files.map(
    ([name, type, content]) =>
      `Content-Type: ${type}\r\nContent-Disposition: attachment; filename*=UTF-8''${encodeURIComponent(name)}\r\n` +
      `Content-Transfer-Encoding: base64\r\n\r\n${Buffer.from(content).toString("base64").replace(/.{76}/g, "$&\r\n")}`,
  );
  return {
    headers: { "Content-Type": 'multipart/mixed; boundary="part"', ...headers },
    body: `${["Content-Type: text/plain\r\n\r\nSee the files.", ...parts].map((part) => `--part\r\n${part}\r\n`).join("")}--part--\r\n`,
  };
}

/** Hands a mail to the Worker's `email` handler. Returns the reason if it is rejected, and else null. */
export async function post(holdfast, raw, envelope) {
  const query = new URLSearchParams({ ...envelope, format: "json" });
  const { status, body, text } = await holdfast.http.post(`/cdn-cgi/local/email?${query}`, raw, { token: null });
  if (status !== 200) throw new Error(`The email handler failed: ${text}`);
  return body.rejectReason ?? null;
}

/** An agent that accepts mail from Ada. `config.email` adds to its `email`. */
export async function mailAgent(holdfast, config = {}, reply = "OK.") {
  const email = { domain: DOMAIN, senders: [ADA], ...config.email };
  const agent = await holdfast.agent({ ...config, email }, reply);
  const address = `${agent.name}@${DOMAIN}`;
  const deliveries = async () => (await holdfast.http.get(`/v1/agents/${agent.name}/deliveries`)).body.items;
  const send = ({ to = address, from = ADA, ...mail } = {}) =>
    post(holdfast, compose({ to, from, ...mail }), { from, to });

  /** Sends a mail that must be accepted, and returns its run's id. */
  async function hear(mail?) {
    const rejection = await send(mail);
    const [{ run_id, reason }] = await deliveries();
    if (rejection || !run_id) throw new Error(`The mail was not heard: ${reason}`);
    return run_id;
  }
  return { ...agent, address, send, hear, deliveries };
}

/** The text of each mail that the local send binding has taken, which it writes into the state. */
export function sentTexts({ logFile }) {
  const files = globSync(join(dirname(logFile), "state/tmp/email/*/email-text/*.txt"));
  return files.map((file) => readFileSync(file, "utf8"));
}
