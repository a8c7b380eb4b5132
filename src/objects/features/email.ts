import { RpcTarget } from "cloudflare:workers";
import type { Extension } from "../../runs/extension.ts";
import type { Kit } from "./kit.ts";

export class EmailRpc extends RpcTarget {}

export function wireEmail(_kit: Kit): { extension: Extension; rpc: EmailRpc } {
  return { extension: {}, rpc: new EmailRpc() };
}
