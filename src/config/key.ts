import { isDeepStrictEqual } from "node:util";
import type * as z from "zod";
import type { AnswerDestination } from "../contract/destinations.ts";
import type { Rule } from "../contract/rules.ts";
import type { YamlFile } from "./checked-yaml.ts";
import type { Report } from "./report.ts";
import { secretNames } from "./templates.ts";

/** How a folder's value combines with the value of a folder that it extends. */
export type Inheritance =
  | "replace"
  /** For lists and strings. A child cannot shorten them, so adding a rule never removes a parent's. */
  | "append"
  /** Mappings of settings. Each setting of the child replaces the parent's. */
  | "merge"
  /** Mappings of named entries. An entry replaces the parent's, but keeps these restrictions unless it sets them. */
  | { byName: { keep: string[] } };

/** One item of a list, one named entry of a mapping, or else the whole value. */
type Entry<Value> = Value extends (infer Item)[] ? Item : string extends keyof Value ? Value[keyof Value] : Value;

export const GRANT_KINDS = [
  "tools",
  "hosts",
  "secrets",
  "runners",
  "delegates",
  "hooks",
  "triggers",
  "unasked",
] as const;
export type Grants = Partial<Record<(typeof GRANT_KINDS)[number], string[]>>;

/** The agent whose configuration is being compared with another's. */
interface ComparedAgent {
  mayHaveTool(glob: string): boolean;
  deny: Rule[];
}

/** A top-level key of agent.yaml. Fields that protect caps, rules or secrets are required, so that none is forgotten. */
export interface ConfigKey<Value = unknown, Item = unknown> {
  schema: z.ZodType<Value>;
  inherit: Inheritance;
  /** Whether it limits what an agent spends or does. If so, one parent folder may not loosen another's value. */
  limit: boolean | { except: string[]; listsAreRequirements?: true };
  /** The secrets that an entry names. Only an admin may add or change such an entry. Null if it never reads one. */
  secrets: Bivariant<[entry: Item], (string | undefined)[]> | null;
  /** The value for a run that is pinned to another commit. `both` joins two lists. */
  whenPinned: "pinned" | "current" | "both" | Bivariant<[current: Value, pinned: Value], Value>;
  /** What it lets an agent do, as shown to someone who installs the agent from a package. */
  grants: Bivariant<[value: NonNullable<Value>], Grants> | null;
  /** Each way in which one agent's value allows more than another agent's. */
  exceeds: Bivariant<[value: Value, other: Value, agent: ComparedAgent], string[]> | null;
  /** Only an admin may add or change an entry, even one that names no secret. */
  adminOnly?: true;
  /** Each entry is a source of tools, which are named ENTRY__TOOL and are known only at run time. */
  isToolSource?: true;
  /** Changes the file before it is validated. */
  prepare?(file: YamlFile, report: Report): YamlFile;
}

/** A function type that is checked bivariantly, like a method, so that keys of different types fit in one table. */
type Bivariant<Args extends unknown[], Result> = { call(...args: Args): Result }["call"];

type KeyOf<Value> = ConfigKey<Value, Entry<NonNullable<Value>>>;

export const defineKey = <Value>(key: { schema: z.ZodType<Value> } & NoInfer<KeyOf<Value>>): KeyOf<Value> => key;

export type ValuesOf<Keys extends Record<string, { schema: z.ZodType }>> = {
  [Name in keyof Keys]: z.output<Keys[Name]["schema"]>;
};

/** The declarations of a key that reads no secret, and neither allows nor restricts anything. */
export const PLAIN_SETTING = {
  inherit: "replace",
  limit: false,
  secrets: null,
  whenPinned: "pinned",
  grants: null,
  exceeds: null,
} as const;

/** Every `${secrets.NAME}` in a value. */
export const interpolatedSecrets = (value: unknown): string[] => secretNames(JSON.stringify(value));

export const hostsOf = (...urls: (string | undefined)[]): string[] =>
  urls.flatMap((url) => (url === undefined ? [] : (URL.parse(url)?.host ?? url)));

/** The items that `others` does not have. */
export const difference = <Item>(items: Item[], others: Item[]): Item[] =>
  items.filter((item) => !others.some((other) => isDeepStrictEqual(item, other)));

/** An `exceeds` for named entries, each of which the other agent must have unchanged. */
export const extraEntries = (key: string) => (value: object, other: object) =>
  difference(Object.entries(value), Object.entries(other)).map(
    ([name]) => `its ${key}.${name} differs from its creator's`,
  );

export const destinationSecrets = (destination?: AnswerDestination): (string | undefined)[] =>
  destination ? [destination.secret, ...interpolatedSecrets(destination.url)] : [];
