import { askUser } from "./ask-user.ts";
import { atomicCapture } from "./atomic-capture.ts";
import { deleteFile, editFile, writeFile } from "./change-files.ts";
import { askHelpers, delegate } from "./delegation.ts";
import { grepFiles, listFiles } from "./find-files.ts";
import { loadSkill, loadSkillFile } from "./load-skill.ts";
import { readFile } from "./read-file.ts";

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
