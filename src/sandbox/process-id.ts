import { readFileSync } from "node:fs";
import { isProcessAlive } from "../common/processes.ts";

/** The indexes of the state and the start time among the fields of `/proc/PID/stat` that follow the program's name. */
const [STATE_INDEX, START_TIME_INDEX] = [0, 19];

/**
 * Returns an id that starts with `pid`, or `undefined` if that process has exited. On Linux it includes the boot and
 * the start time, since a restarted container gives the Gateway its previous PID.
 */
export function getProcessId(pid: number): string | undefined {
  if (process.platform !== "linux") return isProcessAlive(pid) ? String(pid) : undefined;
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const [bootId] = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").split("-");
    return fields[STATE_INDEX] === "Z" ? undefined : `${pid}-${bootId}-${fields[START_TIME_INDEX]}`;
  } catch {
    return undefined;
  }
}

/** Whether the process with `processId`, a result of `getProcessId`, has exited. */
export function hasExited(processId: string): boolean {
  return getProcessId(Number.parseInt(processId, 10)) !== processId;
}
