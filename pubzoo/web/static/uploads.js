// Records from the visitor's own disk. This browser keeps the last few, so their addresses work in any of its tabs.

import { ask } from "./api.js";
import { recall, remember } from "./links.js";

const PREFIX = "file:"; // in the address, before the record's checksum
const KEPT = 10;

export const isUpload = (name) => name.startsWith(PREFIX);

export function findUpload(name) {
  const record = recall("uploads", []).find(({ checksum }) => PREFIX + checksum === name);
  if (record) return record;
  throw new Error("this address is of a file that was opened in another browser, or long ago. Open that file here");
}

/** Returns its name in the address. */
export async function upload(file) {
  const record = await new Response(file).json().catch(() => null);
  await ask("review", { record });
  const others = recall("uploads", []).filter(({ checksum }) => checksum !== record.checksum);
  remember("uploads", [record, ...others].slice(0, KEPT));
  return PREFIX + record.checksum;
}
