import { RpcTarget } from "cloudflare:workers";
import type { PageQuery } from "../../contract/fields.ts";
import type { DeliveryDetail, DeliveryFilter } from "../../contract/webhooks.ts";
import type { AgentHooks } from "../../core/hooks.ts";
import type { Intake } from "../deliveries/intake.ts";
import { listHooks } from "./list.ts";
import { noteUnread, type Posted, receiveDelivery, replayDelivery } from "./receive.ts";

export class WebhooksRpc extends RpcTarget {
  readonly #intake: Intake;

  constructor(intake: Intake) {
    super();
    this.#intake = intake;
  }

  receive(posted: Posted) {
    return receiveDelivery(this.#intake, posted);
  }

  noteUnread(webhook: string, reason: string) {
    return noteUnread(this.#intake, webhook, reason);
  }

  list(query: PageQuery) {
    return listHooks(this.#intake.runtime, query);
  }

  listDeliveries(filter: DeliveryFilter) {
    return this.#intake.log.list(filter);
  }

  async readDelivery(id: string): Promise<DeliveryDetail> {
    const { delivery, kept } = await this.#intake.log.read(id);
    return { ...delivery, headers: kept?.headers ?? {}, body: kept?.body ?? null };
  }

  replay(id: string, key?: string) {
    return replayDelivery(this.#intake, id, key);
  }
}

export function wireWebhooks(intake: Intake): { extension: AgentHooks; rpc: WebhooksRpc } {
  return {
    extension: { erase: () => intake.log.erase(), eraseRuns: (ids) => intake.log.eraseRuns(ids) },
    rpc: new WebhooksRpc(intake),
  };
}
