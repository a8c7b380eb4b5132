import lock from "../../package-lock.json" with { type: "json" };

/**
 * What installing these of Holdfast's dependencies brings with it, by folder. The lock's `dev` flag would also count
 * optional peers.
 */
export function installedPackages(names = Object.keys(lock.packages[""].dependencies)) {
  const found = new Map();
  function follow(from, name) {
    const folder = locate(from, name);
    if (found.has(folder)) return;
    found.set(folder, lock.packages[folder]);
    const { dependencies, optionalDependencies, peerDependencies = {}, peerDependenciesMeta } = lock.packages[folder];
    const peers = Object.keys(peerDependencies).filter((peer) => !peerDependenciesMeta?.[peer]?.optional);
    for (const next of [...Object.keys({ ...dependencies, ...optionalDependencies }), ...peers]) follow(folder, next);
  }
  for (const name of names) follow("", name);
  return found;
}

function locate(from, name) {
  if (from === "") return `node_modules/${name}`;
  const nested = `${from}/node_modules/${name}`;
  return nested in lock.packages
    ? nested
    : locate(from.slice(0, Math.max(from.lastIndexOf("/node_modules/"), 0)), name);
}
