import { afterAll, beforeAll, describe } from "vitest";
import { SKIP_SANDBOX_TESTS } from "../support/sandbox-availability.ts";
import { GatewayHost } from "./host.ts";
import { startMockRegistry } from "./mocks/registry.ts";
import { defineConfinementTests, TOKEN_ENV } from "./sandbox/confinement.ts";
import { defineExecParameterTests } from "./sandbox/exec-parameters.ts";
import { defineFallbackTests } from "./sandbox/fallback.ts";
import { defineNestedCallTests } from "./sandbox/nested-calls.ts";
import { defineRecoveryTests } from "./sandbox/recovery.ts";
import { defineWorkTests, PROJECT_FILES } from "./sandbox/work.ts";
import { readRecipe } from "./scenarios/recipe.ts";

const CREATE_REPOSITORY_SCRIPT = `git config --global user.name Owner
git config --global user.email owner@example.invalid
cd "$1" && git init --quiet && git add --all && git commit --quiet --message=Start`;

describe.skipIf(SKIP_SANDBOX_TESTS)("the sandbox, installed from a tarball, in a tainted session", () => {
  let host;
  let registry;
  const getHost = () => host;

  beforeAll(async () => {
    registry = await startMockRegistry();
    host = await GatewayHost.start({
      install: "tarball",
      files: PROJECT_FILES,
      // An exit notification would start a run that consumes another turn's scripted responses.
      config: { tools: { exec: { notifyOnExit: false } } },
      gatewayEnv: { ...TOKEN_ENV, npm_config_registry: registry.url, npm_config_userconfig: undefined },
    });
    await host.runProgram("sh", "-ec", CREATE_REPOSITORY_SCRIPT, "sh", host.workspace);
    await readRecipe(host);
  });
  afterAll(() => Promise.all([host?.stop(), registry?.close()]));

  defineWorkTests(getHost, () => registry);
  defineExecParameterTests(getHost);
  defineRecoveryTests(getHost);
  defineConfinementTests(getHost);
  defineNestedCallTests(getHost);
  defineFallbackTests(getHost);
});
