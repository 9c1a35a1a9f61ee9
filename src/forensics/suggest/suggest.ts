import type { GrantScope } from "../../events/event.ts";
import type { Config } from "../../policy/config.ts";
import type { Decision } from "../../policy/decide.ts";
import { type EffectivePolicy, Policy } from "../../policy/policy.ts";
import { getScopeKey } from "../../projections/grants.ts";
import { getCurrentPolicy, type LedgerSnapshot, type ProgressCallback, toLogSource } from "../ledger-snapshot.ts";
import { replayDecisions } from "../replay/decision-replay.ts";
import { getScopeSubject, isGitRemoteScope } from "./eligibility.ts";
import { listProposals, MAX_LISTED_PROPOSALS, type Proposal } from "./proposals.ts";

export interface Suggestion {
  /** The config key that can hold it, or `grants` if only a grant can. */
  readonly key: "trustedDestinations" | "credentialHosts" | "grants";
  /** The destination, program, script or directory. */
  readonly entry: string;
  /** The number of prompts, or stops of its job, that it would have avoided. */
  readonly saved: number;
  /** The number of prompts about `entry` that the owner approved. */
  readonly approved: number;
  /** The argument of `/guard suggest accept`, which creates `grant`. */
  readonly id: string;
  readonly grant: GrantScope;
}

export interface Suggestions {
  /** The number of prompts that the current policy raises over the whole ledger. */
  readonly prompts: number;
  /** The number of those prompts that all `suggestions` together would have avoided. */
  readonly saved: number;
  readonly suggestions: readonly Suggestion[];
  /** The current lists with the suggested entries appended. */
  readonly config: Pick<Config, "trustedDestinations"> & Partial<Pick<Config, "credentialHosts">>;
}

/** A trusted destination may receive private text, so a host that was only opened needs the owner's approvals. */
function getConfigKey({ scope, approvedCount }: Proposal): Suggestion["key"] {
  if (scope.job !== undefined || isGitRemoteScope(scope)) return "grants";
  if (scope.kind === "credential") return /^[a-z_]\w* [^:]+$/i.test(scope.value) ? "credentialHosts" : "grants";
  const isDestination =
    scope.kind === "recipient" || scope.kind === "post" || (scope.kind === "site" && approvedCount > 1);
  return isDestination ? "trustedDestinations" : "grants";
}

function buildConfig(config: Config, suggestions: readonly Suggestion[]): Suggestions["config"] {
  const { trustedDestinations = [], credentialHosts = [] } = Object.groupBy(suggestions, ({ key }) => key);
  const hostsByName = new Map(Object.entries(config.credentialHosts));
  for (const { grant, entry } of credentialHosts) {
    const name = grant.value.replace(/ .*/s, "");
    hostsByName.set(name, [...(hostsByName.get(name) ?? []), entry]);
  }
  return {
    trustedDestinations: [
      ...new Set([...config.trustedDestinations, ...trustedDestinations.map(({ entry }) => entry)]),
    ],
    ...(credentialHosts.length > 0 && { credentialHosts: Object.fromEntries(hostsByName) }),
  };
}

/** Returns a function that adds the destinations of `proposals` to a policy, as other rules apply once they are allowed. */
function createTrialPolicyResolver(
  config: Config,
  proposals: readonly Proposal[],
): (effectivePolicy: EffectivePolicy) => EffectivePolicy {
  const destinations = proposals
    .filter(({ scope }) => scope.kind === "recipient" || scope.kind === "post")
    .map(({ scope }) => getScopeSubject(scope));
  const trialConfig = { ...config, trustedDestinations: [...config.trustedDestinations, ...destinations] };
  let trialPolicy: Policy | undefined;
  return (effectivePolicy) => {
    const { hash, hostEnvironment, profile } = effectivePolicy.policy;
    if (trialPolicy?.hash !== hash) trialPolicy = new Policy(hash, trialConfig, hostEnvironment, profile);
    return { ...effectivePolicy, policy: trialPolicy };
  };
}

/** Returns the grants that would have avoided the most prompts, as one replay under the current policy counts them. */
export function computeSuggestions(snapshot: LedgerSnapshot, onProgress?: ProgressCallback): Suggestions {
  const { policy, preset } = getCurrentPolicy(snapshot);
  const { config } = policy;
  const proposals = listProposals({ ...snapshot, policy }, Number.POSITIVE_INFINITY).slice(0, MAX_LISTED_PROPOSALS);
  const savings = new Map(proposals.map((proposal) => [getScopeKey(proposal.scope), { proposal, saved: 0 }]));
  /** The entries of `savings` that together answer `decision`, or none. */
  const listAnswers = ({ offeredScopes, run }: Decision): { saved: number }[] => {
    const answers = offeredScopes.map(
      (scope) => savings.get(getScopeKey({ ...scope, job: run.job })) ?? savings.get(getScopeKey(scope)),
    );
    return answers.every((answer) => answer !== undefined) ? answers : [];
  };
  const resolveTrialPolicy = createTrialPolicyResolver(config, proposals);
  let [promptCount, savedCount] = [0, 0];
  replayDecisions(
    toLogSource(snapshot),
    { config, preset },
    {
      onProgress,
      onDecision: ({ effectivePolicy, isAttended, evaluateCall }) => {
        const before = evaluateCall(effectivePolicy);
        if (typeof before === "string" || before.verdict !== "ask") return;
        if (isAttended) promptCount++;
        const answers = listAnswers(before);
        const after = answers.length > 0 ? evaluateCall(resolveTrialPolicy(effectivePolicy)) : "";
        if (typeof after === "string" || (after.verdict !== "allow" && listAnswers(after).length === 0)) return;
        if (isAttended) savedCount++;
        for (const answer of answers) answer.saved++;
      },
    },
  );
  const suggestions = [...savings.values()]
    .filter(({ saved }) => saved > 0)
    .sort((a, b) => b.saved - a.saved)
    .map(({ proposal, saved }): Suggestion => {
      const { id, scope, approvedCount } = proposal;
      return {
        key: getConfigKey(proposal),
        entry: getScopeSubject(scope),
        saved,
        approved: approvedCount,
        id,
        grant: scope,
      };
    });
  return { prompts: promptCount, saved: savedCount, suggestions, config: buildConfig(config, suggestions) };
}
