import type { Env } from "./env.ts";

export async function receiveEmail(message: ForwardableEmailMessage, _env: Env): Promise<void> {
  message.setReject("No agent has this address.");
}
