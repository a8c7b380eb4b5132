import lock from "../../package-lock.json" with { type: "json" };

/** What a user's install brings with it, by folder. The lock's `dev` flag would also count optional peers. */
export function installedPackages() {
  const found = new Map();
  function follow(from) {
    const { dependencies, optionalDependencies, peerDependencies = {}, peerDependenciesMeta } = lock.packages[from];
    const peers = Object.keys(peerDependencies).filter((name) => !peerDependenciesMeta?.[name]?.optional);
    for (const name of [...Object.keys({ ...dependencies, ...optionalDependencies }), ...peers]) {
      const folder = locate(from, name);
      if (found.has(folder)) continue;
      found.set(folder, lock.packages[folder]);
      follow(folder);
    }
  }
  follow("");
  return found;
}

function locate(from, name) {
  if (from === "") return `node_modules/${name}`;
  const nested = `${from}/node_modules/${name}`;
  return nested in lock.packages
    ? nested
    : locate(from.slice(0, Math.max(from.lastIndexOf("/node_modules/"), 0)), name);
}
