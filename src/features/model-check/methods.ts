import { LRUCache } from "lru-cache";
import type { ModelReport } from "../../contract/model-check.ts";
import { defineMethods, type HelperHost, perHost } from "../../core/index.ts";
import { checkModel } from "./check.ts";

const reportsOf = perHost((_: HelperHost) => new LRUCache<string, Promise<ModelReport>>({ max: 100 }));

/** A check runs in a `Helper`, so that a caller who hangs up cannot leave its calls unsettled. */
export const checkMethods = defineMethods({
  className: "Helper",
  group: "model-check",
  methods: {
    /** A repeated `key` gets the same report, for as long as the object stays in memory. */
    check(host: HelperHost, model: string, key: string = crypto.randomUUID()) {
      const { ctx, platform, codeProviders } = host;
      const { secrets, providers, fetch } = platform;
      const reports = reportsOf(host);
      const id = `${model} ${key}`;
      const report =
        reports.get(id) ??
        checkModel({ platform, secrets, providers, fetch, code: { providers: codeProviders } }, model);
      reports.set(id, report);
      ctx.waitUntil(report.catch(() => reports.delete(id)));
      return report;
    },
  },
});
