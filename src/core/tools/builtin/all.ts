import { askHelpers } from "./ask-helpers.ts";
import { askUser } from "./ask-user.ts";
import { atomicCapture } from "./atomic-capture.ts";
import { delegate } from "./delegate.ts";
import { deleteFile } from "./delete-file.ts";
import { editFile } from "./edit-file.ts";
import { grepFiles } from "./grep-files.ts";
import { listFiles } from "./list-files.ts";
import { loadSkill, loadSkillFile } from "./load-skill.ts";
import { readFile } from "./read-file.ts";
import { writeFile } from "./write-file.ts";

export const CORE_TOOLS = [
  readFile,
  loadSkill,
  loadSkillFile,
  atomicCapture,
  writeFile,
  editFile,
  listFiles,
  grepFiles,
  deleteFile,
  askUser,
  askHelpers,
  delegate,
];
