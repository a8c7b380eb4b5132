// Only the type checker runs this file: a key or a tool that leaves out a declaration must not compile.
import * as z from "zod";
import { defineKey, PLAIN_SETTING } from "../../src/config/key.ts";
import { defineTool } from "../../src/core/index.ts";

const key = { ...PLAIN_SETTING, schema: z.strictObject({ token: z.string() }) };
const { inherit, limit, secrets, whenPinned, grants, exceeds, schema } = key;

defineKey({ ...key, secrets: ({ token }) => [token] });
// @ts-expect-error
defineKey({ schema, limit, secrets, whenPinned, grants, exceeds });
// @ts-expect-error
defineKey({ schema, inherit, secrets, whenPinned, grants, exceeds });
// @ts-expect-error
defineKey({ schema, inherit, limit, whenPinned, grants, exceeds });
// @ts-expect-error
defineKey({ schema, inherit, limit, secrets, grants, exceeds });
// @ts-expect-error
defineKey({ schema, inherit, limit, secrets, whenPinned, exceeds });
// @ts-expect-error
defineKey({ schema, inherit, limit, secrets, whenPinned, grants });

const tool = { name: "a", description: "A", input: z.strictObject({}), run: () => "" };

defineTool({ ...tool, risk: "read_only", writes: "nothing", offered: "ifListed" });
// @ts-expect-error
defineTool({ ...tool, writes: "nothing", offered: "ifListed" });
// @ts-expect-error
defineTool({ ...tool, risk: "read_only", offered: "ifListed" });
// @ts-expect-error
defineTool({ ...tool, risk: "read_only", writes: "nothing" });
