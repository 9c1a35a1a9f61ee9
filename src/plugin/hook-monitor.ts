type MonitoredHook = "before_agent_run" | "before_tool_call";

/** Detects hooks that the host did not fire. A hook is no longer reported once it fires again. */
export class HookMonitor {
  readonly #missingHooks = new Set<MonitoredHook>();
  #callCount = 0;

  recordHook(hook: MonitoredHook, hasFired: boolean): void {
    if (hasFired && hook === "before_tool_call") this.#callCount++;
    if (hasFired) this.#missingHooks.delete(hook);
    else this.#missingHooks.add(hook);
  }

  /** Records a tool result. A result with no preceding call means that `before_tool_call` did not fire. */
  recordResult(): void {
    if (this.#callCount === 0) this.#missingHooks.add("before_tool_call");
  }

  get missingHooks(): string[] {
    return [...this.#missingHooks];
  }
}
