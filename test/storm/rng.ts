import { hash } from "node:crypto";

/**
 * Each random value depends only on the seed and a key, never on earlier values. A seed therefore produces the same
 * jobs and faults, in whatever order the processes ask for them.
 */
export function createRng(seed) {
  const random = (key) => hash("sha256", `${seed}/${key}`, "buffer").readUInt32BE() / 2 ** 32;
  const below = (limit, key) => Math.floor(random(key) * limit);
  return {
    below,
    chance: (probability, key) => random(key) < probability,
    pick: (items, key) => items[below(items.length, key)],
    shuffle: (items, key) =>
      items
        .map((item, index) => ({ item, rank: random(`${key}/${index}`) }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  };
}
