import { RpcTarget } from "cloudflare:workers";
import type { Extension } from "../../runs/extension.ts";
import type { Kit } from "./kit.ts";

export class SchedulesRpc extends RpcTarget {}

export function wireSchedules(_kit: Kit): { extension: Extension; rpc: SchedulesRpc } {
  return { extension: {}, rpc: new SchedulesRpc() };
}
