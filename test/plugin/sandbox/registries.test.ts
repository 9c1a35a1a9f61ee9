import { join } from "node:path";
import { expect, test } from "vitest";
import { findRegistries } from "../../../src/plugin/sandbox/registries.ts";
import { createDirectory } from "../../sandbox/helpers.ts";

test("registries are read from the owner's files without their passwords", async () => {
  const home = createDirectory({
    ".npmrc": "@corp:registry=https://npm.corp.example/\n//npm.corp.example/:_authToken=hidden\n",
    ".config/pip/pip.conf":
      "[global]\nextra-index-url =\n  https://me:hidden@pypi.corp.example/simple\n  http://localhost:3141/simple\n",
  });
  const registries = await findRegistries(home, {}, []);

  expect(registries.variables).toMatchObject({
    "npm_config_@corp:registry": "https://npm.corp.example/",
    PIP_EXTRA_INDEX_URL: "https://pypi.corp.example/simple http://localhost:3141/simple",
  });
  expect(registries.loopbackPorts).toContain(3141);
  expect(registries.credentialFiles).toContain(join(home, ".config/pip/pip.conf"));
  expect(JSON.stringify(registries)).not.toContain("hidden");
});

test("a variable replaces a file's registry", async () => {
  const home = createDirectory({ ".npmrc": "registry=https://file.example/" });
  const { urls } = await findRegistries(home, { NPM_CONFIG_REGISTRY: "https://variable.example/" }, []);

  expect(urls).toContain("https://variable.example/");
  expect(urls).not.toContain("https://file.example/");
});

test("a config file in a writable directory is ignored", async () => {
  const workspace = createDirectory({ npmrc: "registry=https://file.example/" });
  const env = { npm_config_userconfig: join(workspace, "npmrc") };

  expect((await findRegistries(createDirectory(), env, [])).urls).toContain("https://file.example/");
  expect((await findRegistries(createDirectory(), env, [workspace])).urls).not.toContain("https://file.example/");
});
