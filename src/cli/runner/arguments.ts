import type { Command, InputArgument } from "./schema.ts";

type Input = Record<string, unknown>;

/** The input matches its schema, but cannot be passed to the program. */
export class InvalidInputError extends Error {
  override name = "InvalidInputError";
}

const valueIn = (input: Input, name: string): unknown => (Object.hasOwn(input, name) ? input[name] : undefined);
const asText = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));

export function buildArgv({ command }: Pick<Command, "command">, input: Input): string[] {
  return command.flatMap((argument) => (typeof argument === "string" ? argument : expand(argument, input)));
}

/** A missing input produces no argument, and a list produces one per item. */
function expand({ input: name, option, allow_dash }: InputArgument, input: Input): string[] {
  const value = valueIn(input, name) ?? [];
  if (option !== undefined && !option.endsWith("=") && typeof value === "boolean") return value ? [option] : [];

  return (Array.isArray(value) ? value : [value]).map(asText).flatMap((text) => {
    if (text.includes("\0")) throw new InvalidInputError(`${name}: an argument cannot contain a NUL character.`);
    if (option?.endsWith("=")) return option + text;
    if (text.startsWith("-") && !allow_dash) {
      throw new InvalidInputError(`${name}: a value cannot start with "-", as the program would read it as an option.`);
    }
    return option === undefined ? text : [option, text];
  });
}

export function buildStdin({ stdin }: Pick<Command, "stdin">, input: Input): string {
  if (stdin === undefined) return "";
  return asText(stdin === "json" ? input : (valueIn(input, stdin.input) ?? ""));
}
