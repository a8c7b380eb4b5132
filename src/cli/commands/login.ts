import { createClient } from "../../sdk/client/index.ts";
import { command, type JsonOption } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { checkToken, parseSafeUrl } from "../connect.ts";
import { nearestDevs } from "../dev/running.ts";
import { readSecret } from "../input.ts";
import { loginFile, saveLogin } from "../login-file.ts";
import { printErr, show } from "../terminal.ts";

const PIPED_EXAMPLE = "holdfast login https://holdfast.example.com < token.txt";

export const login = command({
  name: "login",
  examples: ["holdfast login https://holdfast.example.com", PIPED_EXAMPLE],
})
  .argument("<url>")
  .action(async (address: string, options: JsonOption) => {
    const url = parseSafeUrl(address, "The address");
    const token = (await readSecret(`Token for ${url} (not shown):`)).trim();
    if (token === "") throw new CommandError(`The token is empty. Example: ${PIPED_EXAMPLE}`);
    const { name, scopes } = await createClient({ url, token: checkToken(token) }).request("GET /v1/me");
    saveLogin({ url, token });

    const result = { url, name, scopes, file: loginFile() };
    show(options, result, ({ file }) => `Logged in to ${url} as ${name} (${scopes.join(", ")}). Saved to ${file}.`);
    if (process.env.HOLDFAST_URL) printErr("HOLDFAST_URL is set, and takes precedence over this login.");
    else if (nearestDevs(process.cwd()).length > 0) printErr("The `holdfast dev` running here takes precedence.");
  });
