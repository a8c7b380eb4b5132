import { z } from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import { readFrontMatter } from "../../spec/text/front-matter.ts";
import { defineTool } from "../tool.ts";

export const loadSkill = () =>
  defineTool({
    name: "load_skill",
    description:
      "Gives the instructions of one of the available skills. Load a skill before you do work that it covers.",
    risk: "read_only",
    input: z.strictObject({ skill_name: z.string() }),
    async run({ skill_name }, { spec, vault }) {
      const skill = spec.skills.find(({ name }) => name === skill_name);
      const text = skill && (await vault.readText(skill.path));
      if (text) return readFrontMatter(text).body;
      throw new HoldfastError(
        "not_found",
        `There is no such skill. The skills are: ${spec.skills.map(({ name }) => name).join(", ")}.`,
      );
    },
  });
