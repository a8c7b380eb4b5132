import { RpcTarget } from "cloudflare:workers";
import type { Extension } from "../../runs/extension.ts";
import type { Kit } from "./kit.ts";

export class AlertsRpc extends RpcTarget {}

export function wireAlerts(_kit: Kit): { extension: Extension; rpc: AlertsRpc } {
  return { extension: {}, rpc: new AlertsRpc() };
}
