import type { Header } from "postal-mime";

/** How Cloudflare Email Routing names itself in Authentication-Results. */
const RECEIVER = "mx.cloudflare.net";

const COMMENT = /\([^()]*\)/g;

/**
 * Why the receiver's results (RFC 8601) do not show that the mail is from `domain`, if they do not. SPF alone is no
 * proof: it is about the envelope, and everyone at a shared mail host passes it. A sender can write this header, so it
 * is believed only under `holdfast dev`, where mail comes from the owner's own machine.
 */
export function authenticationProblem(headers: Header[], domain: string): string | undefined {
  const header = receiverResults(headers);
  if (header === undefined) return `It has no Authentication-Results from ${RECEIVER}.`;
  // The receiver quotes the envelope in its SPF result, so a sender can inject text there.
  if (header.split(/(?<![\w.])dmarc\s*=/).length > 2) return "Its Authentication-Results have two DMARC results.";

  const results = header.replace(COMMENT, " ").split(";").slice(1).map(readResult);
  const dmarc = results.find(({ method }) => method === "dmarc");
  if (dmarc && dmarc.verdict !== "none") {
    if (dmarc.verdict === "pass" && dmarc.property("header.from") === domain) return undefined;
    return `It did not pass DMARC for ${domain}.`;
  }

  const spfAt = results.findIndex(({ method }) => method === "spf");
  const isSigned = results
    .slice(0, spfAt === -1 ? undefined : spfAt)
    .some(
      ({ method, verdict, property }) => method === "dkim" && verdict === "pass" && property("header.d") === domain,
    );
  return isSigned ? undefined : `It passed neither DMARC nor DKIM for ${domain}. That domain must publish one of them.`;
}

/** Each server puts its headers on top, so whatever is below the last hop's came with the mail. */
function receiverResults(headers: Header[]): string | undefined {
  const [, earlierHop] = headers.flatMap(({ key }, index) => (key === "received" ? index : []));
  const top = headers.slice(0, earlierHop).find(({ key }) => key === "authentication-results");
  const header = top?.value.toLowerCase();
  return header?.split(/[\s;]/, 1)[0] === RECEIVER ? header : undefined;
}

function readResult(text: string) {
  const [first = "", ...properties] = text.trim().split(/\s+/);
  const [method, verdict] = first.split("=");
  const property = (name: string) => properties.find((pair) => pair.startsWith(`${name}=`))?.slice(name.length + 1);
  return { method, verdict, property };
}
