import { isHoldfastError } from "../../contract/errors.ts";
import { AgentName } from "../../contract/fields.ts";
import type { Platform } from "../../core/index.ts";
import { authenticationProblem } from "./authentication.ts";
import { agentNameOf } from "./mail.ts";
import { readBody, readHead } from "./read.ts";
import { emailMethods, senderRefused } from "./receive.ts";

const CLOUDFLARE_DNS = "https://cloudflare-dns.com/dns-query";

/** Decodes mail in the Worker, so that it blocks no agent. A refusal is final; other errors are thrown, for a retry. */
export async function receiveEmail(message: ForwardableEmailMessage, platform: Platform): Promise<void> {
  const { from, to } = message;
  try {
    const agent = agentNameOf(to);
    if (!AgentName.safeParse(agent).success) throw senderRefused();
    const raw = Buffer.from(await new Response(message.raw).arrayBuffer());
    const head = await readHead(raw, { from, to });
    const { dnsUrl = CLOUDFLARE_DNS } = platform;
    const authenticate = async (domain: string) => {
      if (dnsUrl === "none") return authenticationProblem(head.headers, domain);
      const { signatureProblem } = await import("./dkim.ts");
      return signatureProblem({ raw, head }, domain, dnsUrl);
    };
    await emailMethods(platform, agent).receive(head, () => readBody(raw), authenticate);
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    message.setReject((error.code === "not_found" ? senderRefused() : error).message);
  }
}
