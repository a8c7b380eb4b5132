import { request } from "node:http";

export interface Timing {
  ms: number;
  /** When the first `text.delta` arrived, if one did. */
  firstDeltaMs?: number;
}

interface Options {
  headers: Record<string, string>;
  body: string;
}

/** On `node:http`, since `fetch` would add a millisecond to both sides and flatter the ratio. */
export function timedPost(url: string, { headers, body }: Options): Promise<Timing & { text: string }> {
  return new Promise((resolve, reject) => {
    const startedAt = performance.now();
    const sent = request(url, { method: "POST", headers: { "content-type": "application/json", ...headers } });
    sent.on("error", reject).end(body);
    sent.on("response", (response) => {
      let text = "";
      let firstDeltaMs: number | undefined;
      response.setEncoding("utf8").on("error", reject);
      response.on("data", (chunk: string) => {
        text += chunk;
        if (firstDeltaMs === undefined && text.includes("text.delta")) firstDeltaMs = performance.now() - startedAt;
      });
      response.on("end", () => {
        const { statusCode = 0 } = response;
        if (statusCode < 300) resolve({ ms: performance.now() - startedAt, firstDeltaMs, text });
        else reject(new Error(`${url} answered ${statusCode}: ${text}`));
      });
    });
  });
}
