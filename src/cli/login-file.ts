import { join } from "node:path";
import { CommandError } from "./command-error.ts";
import { readTextIfPresent, writeAtomically } from "./files.ts";
import { configDir } from "./paths.ts";

export interface Credentials {
  url: string;
  token: string;
}

export const loginFile = () => join(configDir(), "login.json");

export function readLogin(): Credentials | undefined {
  const text = readTextIfPresent(loginFile());
  if (text === undefined) return undefined;
  try {
    const { url, token } = JSON.parse(text);
    if (typeof token === "string") return { url: new URL(url).href, token };
  } catch {
    // Ignore the parser's error, which would quote the token.
  }
  throw new CommandError(`${loginFile()} is damaged. Run \`holdfast login\` again, or \`holdfast logout\`.`);
}

export const saveLogin = (login: Credentials) => writeAtomically(loginFile(), `${JSON.stringify(login, null, 2)}\n`);
