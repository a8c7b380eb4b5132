import { hash } from "node:crypto";

/**
 * Each throw depends only on the seed and on what it is for, never on the throws before it. So a seed gives the same
 * work and the same faults, in whatever order the processes happen to ask.
 */
export function createDice(seed) {
  const roll = (purpose) => hash("sha256", `${seed}/${purpose}`, "buffer").readUInt32BE() / 2 ** 32;
  const below = (limit, purpose) => Math.floor(roll(purpose) * limit);
  return {
    below,
    chance: (share, purpose) => roll(purpose) < share,
    pick: (items, purpose) => items[below(items.length, purpose)],
    shuffle: (items, purpose) =>
      items
        .map((item, index) => ({ item, rank: roll(`${purpose}/${index}`) }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  };
}
