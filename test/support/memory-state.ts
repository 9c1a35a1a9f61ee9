import { evolve } from "../../src/projections/evolve.ts";
import { ProjectionStore } from "../../src/projections/projection-store.ts";
import { runTable } from "../../src/projections/runs.ts";
import { getEffectiveLabels, sessionTable } from "../../src/projections/sessions.ts";
import { HOST_DESCRIPTION } from "./host.ts";

export const WEB_ORIGIN = { class: "web", key: "recipes.example" };
export const START_TIME = 1_800_000_000_000;

/** Nothing is saved, so every entry stays in the store's cache. */
const EMPTY_STORE = { get: () => undefined, scanPrefix: () => [] };

/** Projections in memory, with no ledger, after a policy event and the start of run `run` in session `main`. */
export function createFixture({ config = {}, run = {} } = {}) {
  const state = new ProjectionStore(EMPTY_STORE, HOST_DESCRIPTION.profile);
  let seq = 0;
  /** Folds `event` and returns its sequence number. */
  const appendEvent = (event) => {
    evolve(state, { session: "main", run: "run", at: START_TIME, ...event, seq: ++seq });
    return seq;
  };
  const { home, stateDir, workspace, owners, gatewayPort } = HOST_DESCRIPTION;
  const hostEnvironment = {
    home,
    stateDir,
    workspace,
    owners,
    gatewayPort,
    guard: [`${stateDir}/provenance-guard`],
    config: [],
  };
  appendEvent({ type: "policy", hash: "policy", config, places: hostEnvironment, descriptors: "" });
  appendEvent({ type: "run", by: "owner", writer: "writer", workspace, ...run });
  return {
    state,
    appendEvent,
    /** Folds a call with `flow` and its decision to allow. Returns the call's sequence number. */
    authorizeCall(flow, fields = {}) {
      const call = appendEvent({ type: "call", tool: "tool", flow, ...fields });
      appendEvent({ type: "decision", call, verdict: "allow", told: "allow", rule: "allow/safe", ...fields });
      return call;
    },
    getRun: (id = "run") => state.get(runTable, id),
    listLabelClasses: (session = "main") =>
      getEffectiveLabels(state.get(sessionTable, session)).map((label) => label.class),
  };
}
