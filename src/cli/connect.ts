import { existsSync } from "node:fs";
import { type Client, createClient } from "../sdk/client/index.ts";
import { isWellFormedToken } from "../sdk/client/token.ts";
import { CommandError } from "./command-error.ts";
import { nearestDevs, runningDevs } from "./dev/running.ts";
import { readVariables } from "./dev/variables.ts";
import { readTextIfPresent } from "./files.ts";
import { type Credentials, readLogin } from "./login-file.ts";
import { DEFAULT_STATE, DEFAULT_URL, tokenFile } from "./paths.ts";
import { printErr } from "./terminal.ts";

export const isLoopback = (hostname: string) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);

export const connect = (): Client => createClient(resolveCredentials());

/** Finds the URL and token: from the environment, else from this folder's `holdfast dev`, else from the login. */
export function resolveCredentials(): Credentials {
  const url = parseUrl(process.env.HOLDFAST_URL || discoverUrl(), "HOLDFAST_URL");
  return { url: url.href, token: checkToken(process.env.HOLDFAST_TOKEN?.trim() || findToken(url)) };
}

function parseUrl(text: string, subject: string): URL {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new CommandError(`${subject} must be a plain http or https URL, such as ${DEFAULT_URL}.`);
  }
  return url;
}

/** Parses a URL that a saved token or the admin token will be sent to. */
export function parseSafeUrl(text: string, subject: string): string {
  const { protocol, hostname, href } = parseUrl(text, subject);
  if (protocol === "https:" || isLoopback(hostname)) return href;
  throw new CommandError(`${subject} must begin with https://, or the token would be sent unencrypted.`);
}

export function checkToken(token: string): string {
  if (!isWellFormedToken(token))
    throw new CommandError("The token contains a space or an invalid character. Copy it again.");
  return token;
}

function discoverUrl(): string {
  const urls = nearestDevs(process.cwd()).map(({ url }) => url);
  if (urls.length > 1) {
    throw new CommandError(`Several dev servers run here. Set HOLDFAST_URL to one of ${urls.sort().join(", ")}.`);
  }
  if (urls[0]) return urls[0];

  const login = readLogin();
  // Someone who uses `holdfast dev` in this folder may not know that it has stopped.
  if (login && existsSync(DEFAULT_STATE)) printErr(`No \`holdfast dev\` is running here, so this goes to ${login.url}`);
  return login?.url ?? DEFAULT_URL;
}

/** A login's token is sent only to its own URL, and a dev server's token never leaves this machine. */
function findToken({ href, hostname, origin }: URL): string {
  const readToken = (state: string) => readTextIfPresent(tokenFile(state))?.trim();
  const dev = runningDevs().find(({ url }) => url === origin);
  const devToken = dev && (dev.keepsToken ? readToken(dev.state) : readVariables().HOLDFAST_ADMIN_TOKEN);
  if (devToken) return devToken;

  const login = readLogin();
  if (login?.url === href) return login.token;
  if (dev || !isLoopback(hostname)) {
    throw new CommandError(`Set HOLDFAST_TOKEN to a token for ${origin}, or run \`holdfast login ${origin}\`.`);
  }

  const token = readToken(DEFAULT_STATE);
  if (token) return token;
  throw new CommandError(
    "No Holdfast server was found. Start one in this folder with `holdfast dev`, " +
      "or connect to one with `holdfast login URL` or HOLDFAST_URL and HOLDFAST_TOKEN.",
  );
}
