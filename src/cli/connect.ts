import { type Client, createClient } from "../client/index.ts";
import { CommandError } from "./command-error.ts";
import { readTextIfPresent } from "./files.ts";
import { DEFAULT_STATE, DEFAULT_URL, tokenFile } from "./paths.ts";

export const isLoopback = (hostname: string) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);

export const connect = (): Client => createClient(access());

/** The Holdfast that the environment names, and a token for it. */
export function access(): { url: string; token: string } {
  const url = URL.parse(process.env.HOLDFAST_URL || DEFAULT_URL);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new CommandError(`HOLDFAST_URL must be a plain http or https URL, such as ${DEFAULT_URL}.`);
  }

  const token = process.env.HOLDFAST_TOKEN?.trim() || localToken(url);
  // Checked here, because fetch would quote the token in its own complaint.
  if (!/^[ -~]+$/.test(token)) throw new CommandError("The token has characters that no token has. Copy it again.");
  return { url: url.href, token };
}

/** The token that `holdfast dev` keeps never leaves this machine. */
function localToken({ hostname, origin }: URL): string {
  if (!isLoopback(hostname)) throw new CommandError(`Set HOLDFAST_TOKEN to a token for ${origin}.`);

  const token = readTextIfPresent(tokenFile(DEFAULT_STATE))?.trim();
  if (token) return token;
  throw new CommandError(
    `There is no token in ./${DEFAULT_STATE}. Start Holdfast in this folder with \`holdfast dev\`, ` +
      "or set HOLDFAST_TOKEN to the token of one that is running.",
  );
}
