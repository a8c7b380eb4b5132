import { RpcTarget } from "cloudflare:workers";
import type { AgentSpec } from "../../config/agent-spec.ts";
import type { AgentHooks } from "../../core/hooks.ts";
import type { Tool } from "../../core/tools/tool.ts";
import type { Kit } from "../../worker/wiring/kit.ts";
import type { Intake } from "../deliveries/intake.ts";
import type { Head, RawMail } from "./mail.ts";
import { type Mailbox, receiveMail } from "./receive.ts";
import { sendEmail } from "./send-email.ts";
import { Threads } from "./threads.ts";

export class EmailRpc extends RpcTarget {
  readonly #mailbox: Mailbox;

  constructor(mailbox: Mailbox) {
    super();
    this.#mailbox = mailbox;
  }

  receive(head: Head, readBody: RawMail["readBody"], authenticate: RawMail["authenticate"]) {
    return receiveMail(this.#mailbox, head, { readBody, authenticate });
  }
}

export function wireEmail({ env, runtime }: Kit, intake: Intake): { extension: AgentHooks; rpc: EmailRpc } {
  const threads = new Threads(runtime.db);
  const toolBySpec = new WeakMap<AgentSpec, Tool>();
  const hook: AgentHooks = {
    tools(spec) {
      if (!spec.email || !spec.builtin_tools.includes("send_email")) return [];
      const from = `${runtime.agent}@${spec.email.domain}`;
      const tool = toolBySpec.get(spec) ?? sendEmail({ from, binding: env.EMAIL, threads });
      toolBySpec.set(spec, tool);
      return [tool];
    },
    erase: () => threads.erase(),
  };
  return { extension: hook, rpc: new EmailRpc({ intake, threads }) };
}
