import { join } from "node:path";
import { expect, test } from "vitest";
import { isPermissive, licenceOf, noticesOf } from "../../scripts/build/licences.ts";
import { scratch } from "../support/scratch.ts";
import { installedPackages } from "./installed.ts";

/** libvips, an optional part of Miniflare's image binding, which Holdfast neither uses nor bundles. */
const LIBVIPS = /^node_modules\/@img\/sharp-(libvips|wasm32|win32)/;

const nameOf = (path) => path.split("node_modules/").at(-1);

test("every package that is installed with Holdfast has a permissive licence", () => {
  const installed = [...installedPackages()];
  const others = installed.filter(([path, { license }]) => !isPermissive(licenceOf(nameOf(path), license)));

  expect(installed.map(([path]) => path)).toContain("node_modules/workerd");
  expect(others.filter(([path, { optional }]) => !(optional && LIBVIPS.test(path)))).toEqual([]);
});

test("a choice of licences needs one that is permissive, and a combination needs all", () => {
  const licences = ["(MIT OR GPL-3.0-only)", "MIT AND Zlib", "GPL-3.0-only AND (MIT OR ISC)", "SEE EULA", undefined];
  expect(licences.map((licence) => isPermissive(licence))).toEqual([true, true, false, false, false]);
});

test("the build keeps the notices of what it bundles, and refuses what is not permissive", () => {
  const manifest = (name, license) => JSON.stringify({ name, version: "1.0.0", license });
  const dir = scratch({
    "node_modules/strict/package.json": manifest("strict", "AGPL-3.0-only"),
    "node_modules/strict/node_modules/@a/font/package.json": manifest("@a/font", "Apache-2.0"),
    "node_modules/strict/node_modules/@a/font/LICENSE.md": "The licence",
    "node_modules/strict/node_modules/@a/font/NOTICE": "The notice",
  });

  expect(noticesOf([join(dir, "node_modules/strict/node_modules/@a/font/files/a.woff2")])).toContain(
    "@a/font 1.0.0 (Apache-2.0)\n\nThe licence\n\nThe notice",
  );
  expect(() => noticesOf([join(dir, "node_modules/strict/index.js")])).toThrow(/strict.*AGPL/);
});
