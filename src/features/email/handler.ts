import { isHoldfastError } from "../../contract/errors.ts";
import { AgentName } from "../../contract/fields.ts";
import { agentOf, type Env } from "../../worker/env.ts";
import { authenticationProblem } from "./authentication.ts";
import { agentNameOf } from "./mail.ts";
import { readBody, readHead } from "./read.ts";
import { notHeard } from "./receive.ts";

const CLOUDFLARE_DNS = "https://cloudflare-dns.com/dns-query";

/** Mail is decoded here, where it holds up no agent. A refusal is final; any other failure is thrown, for a retry. */
export async function receiveEmail(message: ForwardableEmailMessage, env: Env): Promise<void> {
  const { from, to } = message;
  try {
    const agent = agentNameOf(to);
    if (!AgentName.safeParse(agent).success) throw notHeard();
    const raw = Buffer.from(await new Response(message.raw).arrayBuffer());
    const head = await readHead(raw, { from, to });
    const { HOLDFAST_DNS_URL: dnsUrl = CLOUDFLARE_DNS } = env;
    const authenticate = async (domain: string) => {
      if (dnsUrl === "none") return authenticationProblem(head.headers, domain);
      const { signatureProblem } = await import("./dkim.ts");
      return signatureProblem({ raw, head }, domain, dnsUrl);
    };
    await agentOf(env, agent).email.receive(head, () => readBody(raw), authenticate);
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    message.setReject((error.code === "not_found" ? notHeard() : error).message);
  }
}
