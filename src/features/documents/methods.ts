import { agentMethods } from "../../core/index.ts";
import { storeDocument } from "./store.ts";

export const documentMethods = agentMethods("documents", {
  webHosts: ({ files }) => files.spec.web_hosts,
  store: storeDocument,
});
