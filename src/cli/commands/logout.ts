import { existsSync, rmSync } from "node:fs";
import { command, type JsonOption } from "../command.ts";
import { loginFile } from "../login-file.ts";
import { show } from "../terminal.ts";

export const logout = command({
  name: "logout",
  examples: ["holdfast logout"],
}).action((options: JsonOption) => {
  const deleted = existsSync(loginFile());
  rmSync(loginFile(), { force: true });
  show(options, { deleted }, () => (deleted ? "Logged out. The token itself stays valid." : "You were not logged in."));
});
