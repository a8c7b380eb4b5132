import { hash, randomBytes } from "node:crypto";
import type { Call, SeenMessage } from "./types.ts";

/** Real signatures reach 8 KB of base64. That size exposes a store that truncates them. */
const SIGNATURE_BYTES = 6000;

/** These models' thinking is valid only after exactly what came before it. */
const BINDS_THINKING = /^claude-(fable|[a-z]+-5-[5-9])/;

/** Why any provider would refuse the call, if it would. */
export function validateCall(call: Call, wire): string | undefined {
  if (typeof call.model !== "string") return "model is required";
  if (call.messages.length === 0) return "there must be at least one message";

  const names = new Set<string>();
  for (const { name } of call.tools) {
    if (!/^[\w-]+$/.test(name ?? "") || name.length > wire.maxToolName) return `the tool name ${name} is not valid`;
    if (names.has(name)) return `the tool name ${name} is used twice`;
    names.add(name);
  }
  if (call.body.tool_choice && names.size === 0) return "tool_choice needs tools";

  let open: string[] = [];
  for (const message of call.messages) {
    if (message.role === "tool") {
      if (!open.includes(message.callId)) return `the result for ${message.callId} follows no such call`;
      open = open.filter((id) => id !== message.callId);
    } else if (open.length > 0) break;
    else open = message.calls.map(({ id }) => id);
  }
  return open.length > 0 ? `no result follows the calls ${open.join(", ")}` : undefined;
}

/** Signs thinking blocks, and verifies those that come back. */
export function createSigner() {
  const signed = new Map<string, { text: string; model: string; prefix: string }>();
  const prefixOf = (call: Call, before: SeenMessage[]) =>
    BINDS_THINKING.test(call.model) ? hash("sha256", JSON.stringify([call.system, call.tools, before])) : "";

  return {
    sign(call: Call, text: string) {
      const signature = randomBytes(SIGNATURE_BYTES).toString("base64");
      signed.set(signature, { text, model: call.model, prefix: prefixOf(call, call.messages) });
      return { text, signature };
    },

    validateCall(call: Call): string | undefined {
      for (const [index, message] of call.messages.entries()) {
        for (const { text, signature } of message.thinking) {
          const original = signed.get(signature);
          if (!original) return "a thinking block's signature is not valid";
          if (original.model !== call.model) return "a thinking block comes from another model";
          if (text !== undefined && text !== original.text) return "a thinking block was changed";
          if (original.prefix !== prefixOf(call, call.messages.slice(0, index))) {
            return "what came before a thinking block was changed";
          }
        }
      }
      return undefined;
    },
  };
}
