import { finished } from "node:stream/promises";
import { DkimVerifier, type Signature } from "mailauth/lib/dkim/dkim-verifier.js";
import * as z from "zod";
import type { Head } from "./mail.ts";

const MAX_SIGNATURES = 10;
const DNS_TIMEOUT_MS = 10_000;
const TXT = 16;
const [NO_ERROR, NO_SUCH_NAME] = [0, 3];

const DnsReply = z.object({
  Status: z.literal([NO_ERROR, NO_SUCH_NAME]),
  Answer: z.array(z.object({ type: z.number(), data: z.string() })).default([]),
});

/** The library asks for the digest `rsa-sha256`, which workerd knows only as `sha256`. */
class Verifier extends DkimVerifier {
  override verifySignature(signature: Signature, fallback?: boolean) {
    return super.verifySignature({ ...signature, algorithm: signature.hashAlgo }, fallback);
  }
}

/**
 * Why the mail's DKIM signatures do not show that it is from `domain`, if they do not. Unlike a header that reports on
 * them, a signature cannot be forged. `dnsUrl` answers DNS queries in JSON; if it fails, this throws.
 */
export async function signatureProblem(
  { raw, head }: { raw: Buffer; head: Head },
  domain: string,
  dnsUrl: string,
): Promise<string | undefined> {
  const count = (name: string) => head.headers.filter(({ key }) => key === name).length;
  if (count("dkim-signature") > MAX_SIGNATURES) return `It has more than ${MAX_SIGNATURES} DKIM signatures.`;
  // A signature covers only the last header of a name, so anyone could put another before it.
  const repeated = ["subject", "content-type", "message-id"].find((name) => count(name) > 1);
  if (repeated) return `It has more than one ${repeated} header.`;

  const isAligned = (signer = "") => `.${domain}`.endsWith(`.${signer.toLowerCase()}`);
  async function resolver(name: string): Promise<string[][]> {
    const records = isAligned(name.split("._domainkey.")[1]) ? await txtRecords(name, dnsUrl) : [];
    if (records.length === 0) throw Object.assign(new Error(`${name} has no key.`), { code: "ENOTFOUND" });
    return records;
  }
  const verifier = new Verifier({ resolver, rejectRsaSha1: true });
  await finished(verifier.end(raw));
  const ours = verifier.results.filter(({ signingDomain }) => isAligned(signingDomain)).map(({ status }) => status);
  // Anyone can add to a body of which only the start is signed.
  if (ours.some(({ result, underSized }) => result === "pass" && !underSized)) return undefined;
  if (ours.some(({ result }) => result === "temperror"))
    throw new Error(`The DKIM key of ${domain} could not be read.`);
  return `It has no valid DKIM signature of ${domain} over all of it. That domain must sign its mail.`;
}

async function txtRecords(name: string, dnsUrl: string): Promise<string[][]> {
  const response = await fetch(`${dnsUrl}?${new URLSearchParams({ name, type: "TXT" })}`, {
    headers: { accept: "application/dns-json" },
    signal: AbortSignal.timeout(DNS_TIMEOUT_MS),
  });
  const { Answer } = DnsReply.parse(await response.json());
  // A long record comes as several quoted strings.
  return Answer.filter(({ type }) => type === TXT).map(({ data }) => data.replace(/^"|"$/g, "").split('" "'));
}
