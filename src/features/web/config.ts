import * as z from "zod";
import { defineKey, difference, PLAIN_SETTING, type ValuesOf } from "../../config/key.ts";
import { quote } from "../../config/report.ts";

const MAX_HOSTS = 200;
const HOST_PATTERN = /^(\*\.)?(\[[\da-f:.]+\]|[^\s/\\:@*?#,[\]]+)(:\d{1,5})?$/i;
/** An address, a name with no dot, or a name under a suffix that only private networks use. */
const NOT_PUBLIC = /^[\d.]+$|^\[|^[^.]*$|\.$|\.(localhost|local|localdomain|internal|lan|home|corp|arpa)$/;

/** Normalized to `*`, or to HOST or `*.HOST` with an optional `:PORT`, spelled as a URL parser spells it. */
const WebHost = z
  .string()
  .trim()
  .max(260)
  .transform((text, context) => {
    if (text === "*") return text;
    const [, wildcard = "", host = "", port = ""] = HOST_PATTERN.exec(text) ?? [];
    const name = URL.parse(`http://${host}${port}`)?.hostname.replace(/\.$/, "");
    if (name && !name.startsWith(".")) return wildcard + name + port;
    context.addIssue(
      `${quote(text)} is not a host; write it like example.com or *.example.com, with no scheme or path`,
    );
    return z.NEVER;
  });

export const WebHosts = z.array(WebHost).max(MAX_HOSTS).default([]);

export function isAllowedHost({ hostname, port, protocol }: URL, hosts: string[]): boolean {
  const spellings = [hostname, `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`];
  return hosts.some((host) => {
    if (host === "*") return !NOT_PUBLIC.test(hostname);
    return spellings.some((seen) => (host.startsWith("*.") ? seen.endsWith(host.slice(1)) : seen === host));
  });
}

export const keys = {
  web_hosts: defineKey({
    ...PLAIN_SETTING,
    schema: WebHosts,
    limit: true,
    grants: (hosts) => ({ hosts: hosts.map((host) => (host === "*" ? "any public host" : host)) }),
    exceeds: (hosts, others) => difference(hosts, others).map((host) => `it reaches ${host}`),
  }),
};

declare module "../../config/agent-spec.ts" {
  interface AgentYaml extends ValuesOf<typeof keys> {}
}
