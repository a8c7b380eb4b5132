import { defineKey, destinationSecrets, hostsOf, type ValuesOf } from "../../config/key.ts";
import { AlertDestinations } from "../../contract/destinations.ts";

export const keys = {
  alerts: defineKey({
    schema: AlertDestinations,
    inherit: "append",
    limit: false,
    secrets: destinationSecrets,
    whenPinned: "pinned",
    grants: (destinations) => ({ hosts: hostsOf(...destinations.map(({ url }) => url)) }),
    exceeds: null,
  }),
};

declare module "../../config/agent-spec.ts" {
  interface AgentYaml extends ValuesOf<typeof keys> {}
}
