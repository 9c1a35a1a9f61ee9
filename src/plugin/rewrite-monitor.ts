import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { BoundedMap } from "../common/bounded-map.ts";
import { LIMITS } from "../common/limits.ts";
import { isObject } from "../evidence/structured-output.ts";
import { toCodeSpan } from "../presentation/escape.ts";
import { PLUGIN_ID } from "./api.ts";

const MAX_NAME_CHARS = 80;
/** The host's process-wide hook registry. No plugin API lists other plugins' hooks. */
export const HOOK_STATE_KEY = Symbol.for("openclaw.plugins.hook-runner-global-state");
const HookState = z.object({
  registry: z.object({ typedHooks: z.array(z.object({ pluginId: z.string(), hookName: z.string() })) }),
});

/** Returns the other plugins that handle `before_tool_call`, or `undefined` if the host's registry is unreadable. */
function listInterceptingPlugins(): string[] | undefined {
  const hooks = HookState.safeParse(Reflect.get(globalThis, HOOK_STATE_KEY)).data?.registry.typedHooks;
  const pluginIds = hooks?.filter(({ hookName }) => hookName === "before_tool_call").map(({ pluginId }) => pluginId);
  return pluginIds && [...new Set(pluginIds)].filter((id) => id !== PLUGIN_ID);
}

/** For Claude CLI's file tools the host adds `path` and `edits`, and removes them again before the call runs. */
function omitHostAliases(params: unknown): unknown {
  if (!isObject(params) || params.path !== params.file_path) return params;
  const { path: _path, edits: _edits, ...nativeParams } = params;
  return nativeParams;
}

/** A call that ran with other arguments than the evaluated ones. */
export interface CallRewrite {
  readonly tool: string;
  /** The plugins that can have rewritten it; empty if they are unknown. */
  readonly pluginIds: readonly string[];
}

export function formatRewrite({ tool, pluginIds }: CallRewrite): string {
  const names = pluginIds.map((id) => toCodeSpan(id, MAX_NAME_CHARS)).join(" or ");
  return `${names ? `The plugin ${names}` : "Another plugin"} changed a call of ${toCodeSpan(tool, MAX_NAME_CHARS)} after the guard had checked it.`;
}

/**
 * Detects a rewrite that pinning cannot prevent: the host freezes the arguments when any plugin requests approval, and
 * shows no handler another's result. Only the result hooks report the arguments that ran.
 */
export class RewriteMonitor {
  /** The latest rewrite since the Gateway started. */
  latestRewrite: CallRewrite | undefined;
  /** By run and call id, the pinned arguments of the calls with no result yet. */
  readonly #pinnedParams = new BoundedMap<string, unknown>(LIMITS.hostWaiting);
  #pluginIds: readonly string[] | undefined;

  refreshPlugins(): void {
    this.#pluginIds = listInterceptingPlugins();
  }

  recordPinnedParams(run: string, id: string, params: unknown): void {
    // A tool may modify its arguments in place.
    if (this.#pluginIds?.length !== 0) this.#pinnedParams.set(`${run} ${id}`, structuredClone(params));
  }

  /** Returns the rewrite if `executedParams` differ from the pinned ones. Only a call's first result is compared. */
  detectRewrite(run: string, id: string, tool: string, executedParams: unknown): CallRewrite | undefined {
    const key = `${run} ${id}`;
    const pinnedParams = this.#pinnedParams.get(key);
    if (!this.#pinnedParams.delete(key) || executedParams === undefined) return undefined;
    const wasExecuted = (params: unknown): boolean =>
      isDeepStrictEqual(params, executedParams, { skipPrototype: true });
    if (wasExecuted(pinnedParams) || wasExecuted(omitHostAliases(pinnedParams))) return undefined;
    this.latestRewrite = { tool, pluginIds: this.#pluginIds ?? [] };
    return this.latestRewrite;
  }
}
