import { agentMethods } from "../../core/index.ts";
import { intakeOf } from "../deliveries/index.ts";
import { noteUnread, type Posted, receiveDelivery, replayDelivery } from "./receive.ts";

export const webhookMethods = agentMethods("webhooks", {
  receive: (host, posted: Posted) => receiveDelivery(intakeOf(host), posted),
  noteUnread: (host, webhook: string, reason: string) => noteUnread(intakeOf(host), webhook, reason),
  replay: (host, id: string, key: string | undefined) => replayDelivery(intakeOf(host), id, key),
});
