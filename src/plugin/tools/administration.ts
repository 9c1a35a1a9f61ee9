import type { ToolTable } from "../../actions/tools/descriptor.ts";
import { REDIRECT_CONDITIONS } from "./redirects.ts";

const PLUGIN_PARAMS = ["pluginId", "packageName", "source"];
const GUARD_TARGET_CONDITIONS = [
  { if: { param: PLUGIN_PARAMS, is: ".*provenance[\\W_]?guard.*" }, administers: "guard" },
] as const;

/** Tools that manage the host's config, plugins and skills. */
export const ADMINISTRATION_TOOLS: ToolTable = {
  plugins: {
    body: PLUGIN_PARAMS,
    actions: {
      "list inspect": { returns: "machine" },
      search: { searches: true, returns: "web" },
      install: { administers: "install", when: GUARD_TARGET_CONDITIONS },
      "enable disable uninstall reload": { administers: "config", when: GUARD_TARGET_CONDITIONS },
    },
  },
  gateway: {
    when: REDIRECT_CONDITIONS,
    actions: {
      // The host redacts the secrets in a snapshot of its config.
      "config.get": { returns: "personal" },
      "config.schema.lookup": { returns: "machine" },
      "update.run": { administers: "install" },
      "config.apply config.patch config.set restart": { administers: "config", body: ["raw", "path"] },
    },
  },
  openclaw: { administers: "config", body: "message" },
  secrets: {
    actions: {
      list: { returns: "personal" },
      request: { administers: "config", body: ["name", "allowedHosts", "reason"] },
      delete: { administers: "config", body: "name" },
    },
  },
  skill_workshop: {
    body: ["name", "skill_name", "proposal_id", "proposal_content", "new_string"],
    actions: {
      // Any session may have written a proposal.
      "list inspect read history prepare_patch": { sessions: true },
      "create update revise evaluate": { changes: { value: ["name", "skill_name", "proposal_id"] } },
      "reject quarantine": { changes: { id: "proposal_id", kind: "proposal" } },
      "apply patch restore_collection activate rollback": { administers: "install" },
      "share unshare transfer remove": { administers: "config" },
    },
  },
  github_identity_status: { returns: "machine" },
  github_publish: { changes: {}, sends: {}, body: ["title", "body"] },
  onepassword: { returns: "credentials" },
};
