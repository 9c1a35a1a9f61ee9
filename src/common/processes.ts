export function isProcessAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    // ESRCH: there is no such process. EPERM: it belongs to another user.
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

const SLEEP_CELL = new Int32Array(new SharedArrayBuffer(4));

/** Blocks the thread for `durationMs`. */
export function sleepSync(durationMs: number): void {
  Atomics.wait(SLEEP_CELL, 0, 0, durationMs);
}
