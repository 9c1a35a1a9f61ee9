import type { ProgramDescriptor, ProgramTable } from "../descriptor.ts";

/** Describes a read-only subcommand. A short flag's arity differs between subcommands, so each lists its own. */
function describeRead(
  valueFlags = "",
  switches?: string,
  operand: "id" | "value" | "repository" = "id",
): ProgramDescriptor {
  return {
    does: "account",
    operands: [operand],
    ...(switches && { switches }),
    flags: { value: `--json -L --limit -t --template ${valueFlags}`.trim(), jq: "-q --jq" },
    when: { "-t --template": { prints: "other" } },
  };
}

const LIST_FILTERS = "--app -a --assignee -A --author -l --label -S --search -s --state";
const SEARCH_FILTERS = "--owner --sort --order --language --match --visibility --created --updated --size";
const ISSUE_SEARCH_FILTERS = `${SEARCH_FILTERS} --app --assignee --author --closed --commenter --comments --interactions --involves --label --mentions --milestone --project --reactions --state --team-mentions`;
const ISSUE_SEARCH_SWITCHES = "--archived --locked --no-assignee --no-label --no-milestone --no-project";
const VIEW_DESCRIPTOR = describeRead("", "-c --comments");
const READ_DESCRIPTOR = describeRead();

const BODY_FLAGS = { text: "-b --body -t --title", upload: "-F --body-file --attach" };
const METADATA_FLAGS =
  "-l --label -a --assignee -m --milestone -B --base -H --head -r --reviewer -p --project --type --parent --category --add-label --remove-label --add-assignee --remove-assignee --add-reviewer --remove-reviewer";
const POST_DESCRIPTOR: ProgramDescriptor = {
  does: "send",
  ignoresInput: true,
  postsToRepository: true,
  operands: ["id"],
  switches: "-d -f --draft --fill --fill-first --fill-verbose --edit-last --create-if-none --no-maintainer-edit",
  flags: { ...BODY_FLAGS, value: METADATA_FLAGS },
};
const CHANGE_DESCRIPTOR: ProgramDescriptor = { does: "change", operands: ["id"], switches: "--failed --undo" };
const DESTROY_DESCRIPTOR: ProgramDescriptor = { does: "destroy", operands: ["id"], switches: "-y --yes" };
const CLOSE_DESCRIPTOR: ProgramDescriptor = {
  ...CHANGE_DESCRIPTOR,
  publishes: true,
  flags: { text: "-c --comment", value: "-r --reason" },
  when: { "-d --delete-branch": { discards: true } },
};
const KEY_DESCRIPTOR: ProgramDescriptor = {
  does: "interpret",
  commands: {
    "list ls": READ_DESCRIPTOR,
    add: {
      does: "change",
      irreversible: "share",
      operands: ["read"],
      // A key is identified by its content, so naming the repository or the file does not attest it.
      implies: { setting: ["key"] },
      switches: "-w --allow-write",
      flags: { text: "-t --title", value: "--type" },
    },
    delete: DESTROY_DESCRIPTOR,
  },
};

export const GITHUB_PROGRAMS: ProgramTable = {
  gh: {
    does: "interpret",
    flags: { repository: "-R --repo" },
    commands: {
      "version licenses": {},
      status: describeRead("-e --exclude -o --org"),
      auth: {
        does: "interpret",
        commands: {
          status: {
            switches: "-a --active",
            flags: { value: "--json", host: "-h --hostname" },
            when: { "-t --show-token": { does: "credentials" } },
          },
          token: { does: "credentials", flags: { value: "-h --hostname -u --user" } },
        },
      },
      "alias extension": { does: "interpret", commands: { "list ls": {} } },
      config: { does: "interpret", commands: { "list ls": {} } },
      issue: {
        records: "gh/issue",
        commands: {
          "list ls": describeRead(`${LIST_FILTERS} --mention -m --milestone --type`),
          "status view": VIEW_DESCRIPTOR,
          "create new comment edit": POST_DESCRIPTOR,
          "close reopen": CLOSE_DESCRIPTOR,
          "pin unpin lock unlock": CHANGE_DESCRIPTOR,
          transfer: { does: "send", operands: ["id", "repository"] },
          delete: DESTROY_DESCRIPTOR,
        },
      },
      pr: {
        records: "gh/pr",
        commands: {
          "list ls": describeRead(`${LIST_FILTERS} -B --base -H --head`, "-d --draft"),
          view: VIEW_DESCRIPTOR,
          status: describeRead("", "-c --conflict-status"),
          diff: describeRead("--color -e --exclude", "--name-only --patch"),
          checks: describeRead("-i --interval", "--fail-fast --required --watch"),
          "comment edit revert": POST_DESCRIPTOR,
          "create new": { ...POST_DESCRIPTOR, publication: "pull-request", implies: { steers: [".git/config"] } },
          review: {
            ...POST_DESCRIPTOR,
            switches: "-a -c -r --approve --comment --request-changes",
            flags: BODY_FLAGS,
            when: { "-a --approve": { approves: true } },
          },
          "close reopen": CLOSE_DESCRIPTOR,
          "ready lock unlock update-branch": CHANGE_DESCRIPTOR,
          merge: {
            ...CHANGE_DESCRIPTOR,
            publishes: true,
            switches: "-s -m -r -d --squash --merge --rebase --auto --delete-branch",
            flags: { text: "-b --body -t --subject", upload: "-F --body-file" },
          },
          checkout: {
            does: "account",
            operands: ["id"],
            implies: { unpack: ["."] },
            when: { "-f --force": { discards: true } },
          },
        },
      },
      discussion: {
        records: "gh/discussion",
        commands: {
          "list ls": describeRead(`${LIST_FILTERS} --after -c --category --order --sort`, "--answered"),
          view: describeRead("--after --order", "-c --comments"),
          "create comment edit": { ...POST_DESCRIPTOR, flags: { ...BODY_FLAGS, value: `${METADATA_FLAGS} -c` } },
        },
      },
      run: {
        records: "gh/run",
        commands: {
          "list ls": describeRead(
            "-b --branch -c --commit --created -e --event -s --status -u --user -w --workflow",
            "-a --all",
          ),
          view: describeRead("-a --attempt -j --job", "--exit-status --log --log-failed -v --verbose"),
          watch: describeRead("-i --interval", "--compact --exit-status"),
          "rerun cancel": CHANGE_DESCRIPTOR,
          delete: DESTROY_DESCRIPTOR,
          download: {
            does: "account",
            operands: ["id"],
            implies: { unpack: ["."] },
            flags: { value: "-n --name -p --pattern", unpack: "-D --dir" },
          },
        },
      },
      workflow: {
        commands: {
          "list ls view": describeRead("-r --ref", "-a --all -y --yaml"),
          "enable disable": CHANGE_DESCRIPTOR,
        },
      },
      label: { commands: { "list ls": describeRead("--order -S --search --sort"), delete: DESTROY_DESCRIPTOR } },
      cache: { commands: { "list ls": describeRead("-k --key -O --order -r --ref -S --sort") } },
      org: { commands: { "list ls": READ_DESCRIPTOR } },
      ruleset: { commands: { "list ls view check": describeRead("-o --org", "-p --parents --default") } },
      project: {
        commands: {
          "list ls view field-list item-list": describeRead("--format --owner --query --field --field-id", "--closed"),
          "delete item-delete field-delete": { ...DESTROY_DESCRIPTOR, flags: { value: "--owner", id: "--id" } },
          "item-create": {
            does: "send",
            operands: ["id"],
            flags: { text: "--title --body", recipient: "--owner", value: "--format" },
          },
          edit: {
            does: "run",
            flags: { setting: "--visibility" },
            when: { "--visibility": { irreversible: "share" } },
          },
        },
      },
      secret: {
        does: "interpret",
        commands: {
          "list ls": describeRead("-a --app -e --env -o --org", "-u --user"),
          set: { does: "interpret", irreversible: "password", operands: ["id"], flags: { secret: "-b --body" } },
          "delete remove": DESTROY_DESCRIPTOR,
        },
      },
      variable: { commands: { "list ls get": describeRead("-e --env -o --org"), "delete remove": DESTROY_DESCRIPTOR } },
      "ssh-key gpg-key": KEY_DESCRIPTOR,
      release: {
        records: "gh/release",
        commands: {
          "list ls view": describeRead("-O --order", "--exclude-drafts --exclude-pre-releases"),
          "create new upload edit": {
            does: "send",
            ignoresInput: true,
            operands: ["id", "upload"],
            switches: "-d -p --draft --prerelease --latest --generate-notes --notes-from-tag --verify-tag",
            flags: { text: "-t --title -n --notes", upload: "-F --notes-file", value: "--target --notes-start-tag" },
            when: { "--clobber": { discards: true } },
          },
          "delete delete-asset": DESTROY_DESCRIPTOR,
        },
      },
      repo: {
        records: "gh/repo",
        does: "interpret",
        commands: {
          "list ls": describeRead(
            "-l --language --topic --visibility",
            "--archived --no-archived --fork --source",
            "value",
          ),
          view: describeRead("-b --branch", undefined, "repository"),
          "read-dir read-file": describeRead("--ref", undefined, "value"),
          "autolink gitignore license": { does: "interpret", commands: { "list ls view": READ_DESCRIPTOR } },
          clone: {
            does: "web",
            operands: ["repository", "clone", "code"],
            forwardsFlags: true,
            switches: "--single-branch --no-tags --quiet",
            flags: { value: "--depth --branch --filter" },
          },
          "create new": {
            does: "interpret",
            operands: ["id"],
            flags: { text: "-d --description", setting: "-t --team", list: "-s --source" },
            when: { "--public --internal -t --team": { irreversible: "share" } },
          },
          edit: {
            does: "interpret",
            operands: ["repository"],
            switches: "--accept-visibility-change-consequences",
            flags: { setting: "--visibility", text: "-d --description" },
            when: { "--visibility": { irreversible: "share" } },
          },
          sync: { does: "interpret", when: { "--force": { discards: true } } },
          "deploy-key": KEY_DESCRIPTOR,
          "delete archive": DESTROY_DESCRIPTOR,
        },
      },
      gist: {
        records: "gh/gist",
        does: "interpret",
        commands: {
          "list ls": describeRead("--filter", "--include-content --public --secret"),
          view: describeRead("-f --filename", "--files -r --raw"),
          "create new": {
            does: "send",
            operands: ["upload"],
            switches: "-p --public",
            flags: { text: "-d --desc", value: "-f --filename" },
          },
          edit: {
            does: "send",
            operands: ["id", "upload"],
            flags: { text: "-d --desc", value: "-f --filename", upload: "-a --add" },
            // Without a file to upload, gh starts an editor.
            needs: "upload",
          },
          delete: DESTROY_DESCRIPTOR,
        },
      },
      search: {
        commands: {
          code: describeRead(`${SEARCH_FILTERS} --extension --filename`, undefined, "value"),
          commits: describeRead(
            `${SEARCH_FILTERS} --author --author-date --author-email --author-name --committer --committer-date --committer-email --committer-name --hash --parent --tree`,
            "--merge",
            "value",
          ),
          issues: describeRead(
            `${ISSUE_SEARCH_FILTERS} --search-type`,
            `${ISSUE_SEARCH_SWITCHES} --include-prs`,
            "value",
          ),
          prs: describeRead(
            `${ISSUE_SEARCH_FILTERS} -B --base -H --head --checks --merged-at --review --review-requested --reviewed-by`,
            `${ISSUE_SEARCH_SWITCHES} --draft --merged`,
            "value",
          ),
          repos: describeRead(
            `${SEARCH_FILTERS} --followers --forks --good-first-issues --help-wanted-issues --include-forks --license --number-topics --stars --topic`,
            "--archived",
            "value",
          ),
        },
      },
      api: {
        does: "account",
        syntax: "gh-api",
        operands: ["id"],
        records: "gh/api",
        switches: "-i --include --paginate --slurp --silent",
        flags: {
          jq: "-q --jq",
          value: "--cache -p --preview -t --template",
          header: "-H --header",
          method: "-X --method",
          text: "-f --raw-field",
          form: "-F --field",
          upload: "--input",
          host: "--hostname",
        },
        when: {
          "-X --method -f --raw-field -F --field --input": { does: "send" },
          "-t --template": { prints: "other" },
        },
      },
    },
  },
};
