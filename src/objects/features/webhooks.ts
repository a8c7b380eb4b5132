import { RpcTarget } from "cloudflare:workers";
import type { Extension } from "../../runs/extension.ts";
import type { Kit } from "./kit.ts";

export class WebhooksRpc extends RpcTarget {}

export function wireWebhooks(_kit: Kit): { extension: Extension; rpc: WebhooksRpc } {
  return { extension: {}, rpc: new WebhooksRpc() };
}
