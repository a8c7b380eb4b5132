const files = import.meta.glob<string>("../../../../examples/**/*.{md,yaml}", { query: "?raw", import: "default" });

const byFolder = Map.groupBy(
  Object.entries(files).map(([file, read]) => {
    const [folder = "", ...rest] = file.replace("../../../../examples/", "").split("/");
    return { folder, path: rest.join("/"), read };
  }),
  ({ folder }) => folder,
);

/** The folders of examples/ that are agents. */
export const EXAMPLES = [...byFolder].flatMap(([name, entries]) =>
  entries.some(({ path }) => path === "agent.yaml") ? name : [],
);

export async function filesOfExample(name: string): Promise<Record<string, string>> {
  const entries = byFolder.get(name) ?? [];
  return Object.fromEntries(await Promise.all(entries.map(async ({ path, read }) => [path, await read()])));
}
