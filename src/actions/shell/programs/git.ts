import type { Behaviour, ProgramDescriptor, ProgramTable } from "../descriptor.ts";

/**
 * A repository's config can specify programs to run. `findUntrustedConfigFile` expands this to every applicable config.
 */
const EXECUTABLE_CONFIG_PATHS = [".git/config"];
const DISCARDS_CHANGES: Behaviour = { discards: true };
const DISCARDING_RUN: ProgramDescriptor = { ...DISCARDS_CHANGES, does: "interpret" };

const READS_CONFIG: ProgramDescriptor = { implies: { steers: EXECUTABLE_CONFIG_PATHS } };
const LISTS_WORKING_TREE: ProgramDescriptor = { implies: { steers: EXECUTABLE_CONFIG_PATHS, list: ["."] } };
/** Replaces files in the working tree with other content. */
const REWRITES_WORKING_TREE: Behaviour = { implies: { steers: EXECUTABLE_CONFIG_PATHS, tree: ["."], checkout: ["."] } };
/** Runs the repository's hooks, which may be tracked files of the project. */
const RUNS_HOOKS: Behaviour = { ...REWRITES_WORKING_TREE, does: "project" };

/** Adds the paths of `hook` as executable config. Few projects have this hook, so the command is not a project run. */
function addHookPath({ implies }: Behaviour, hook: string): Behaviour {
  return {
    implies: {
      ...implies,
      steers: [...EXECUTABLE_CONFIG_PATHS, `.git/hooks/${hook}`, `.husky/${hook}`, `.githooks/${hook}`],
    },
  };
}

const HISTORY_DESCRIPTOR: ProgramDescriptor = {
  operands: ["pathspec"],
  implies: { steers: EXECUTABLE_CONFIG_PATHS, tree: ["."] },
  anyFlag: true,
  switches:
    "-# -p --oneline --stat --cached --staged --graph --all --decorate --pretty --format --color --no-color --text",
  flags: {
    value:
      "-n -S -G -L --max-count --since --until --after --before --author --committer --grep --date --diff-filter --skip",
    read: "-O --contents --ignore-revs-file",
    write: "--output",
    code: "--ext-diff --textconv --filters --show-signature",
  },
  when: { "--name-only": { prints: "paths" }, "--pretty --format": { prints: "other" } },
};

const SWITCH_DESCRIPTOR: ProgramDescriptor = {
  ...addHookPath(REWRITES_WORKING_TREE, "post-checkout"),
  operands: ["pathspec"],
  switches: "-q -t --track --detach",
  flags: { value: "-b -B -c -C" },
  when: {
    "-b -B -c -C": { ...addHookPath(READS_CONFIG, "post-checkout"), operands: ["checkout"] },
    "-f --force --discard-changes --ours --theirs -B -C --force-create -p --patch --pathspec-from-file":
      DISCARDS_CHANGES,
  },
};

const MESSAGE_FLAGS = { text: "-m --message", read: "-F --file" };

export const GIT_PROGRAMS: ProgramTable = {
  git: {
    does: "interpret",
    flagsFirst: true,
    switches: "-P --no-pager --no-optional-locks",
    flags: { folder: "-C", code: "-c --config-env --git-dir --work-tree" },
    commands: {
      version: {},
      status: {
        ...LISTS_WORKING_TREE,
        anyFlag: true,
        when: { "-v --verbose": { implies: HISTORY_DESCRIPTOR.implies } },
      },
      "diff log show whatchanged diff-tree diff-index diff-files range-diff cat-file": HISTORY_DESCRIPTOR,
      // In these, `-n` takes no value, and the value of blame's `-S` is a file.
      "blame annotate shortlog": {
        ...HISTORY_DESCRIPTOR,
        flags: {
          ...HISTORY_DESCRIPTOR.flags,
          value: "-L --since --until --author --grep --date",
          read: "-S -O --contents --ignore-revs-file",
        },
      },
      "rev-parse rev-list describe merge-base show-ref for-each-ref ls-tree name-rev count-objects check-ignore cherry":
        {
          ...LISTS_WORKING_TREE,
          anyFlag: true,
          flags: { write: "--output" },
          // These output commit messages or object content.
          when: { "-v --format --pretty --oneline --header": { implies: HISTORY_DESCRIPTOR.implies } },
        },
      "show-branch": { implies: HISTORY_DESCRIPTOR.implies, switches: "-a -r --all --remotes --current --list" },
      "check-attr": { ...READS_CONFIG, switches: "-a --all --cached" },
      // A second operand would update the ref.
      "symbolic-ref": { ...READS_CONFIG, operands: ["value", "code"], switches: "-q --quiet --short" },
      "ls-files": {
        ...READS_CONFIG,
        operands: ["list"],
        fallback: ".",
        prints: "paths",
        switches:
          "-z -m -o -c -d -i -k --others --modified --cached --deleted --ignored --killed --directory --no-empty-directory --deduplicate --full-name --recurse-submodules --exclude-standard --error-unmatch --abbrev",
        flags: { value: "-x --exclude --format", read: "-X --exclude-from" },
        when: { "-s -u -t -v -f --stage --unmerged --eol --format": { prints: "other" } },
      },
      grep: {
        ...HISTORY_DESCRIPTOR,
        operands: ["value", "pathspec"],
        flags: { value: "-e -A -B -C -m", read: "-f", code: "-O --open-files-in-pager --textconv" },
        when: { "-e -f": { operands: ["pathspec"] }, "-l": { prints: "paths" } },
      },
      reflog: {
        ...HISTORY_DESCRIPTOR,
        does: "nothing",
        commands: {
          "expire delete drop write": {
            ...READS_CONFIG,
            ...DISCARDS_CHANGES,
            switches: "--all --expire --expire-unreachable --rewrite --updateref",
          },
        },
      },
      add: {
        ...LISTS_WORKING_TREE,
        operands: ["list"],
        switches: "-A -u -f -n -v -N --all --update --force --dry-run",
      },
      commit: {
        ...READS_CONFIG,
        does: "project",
        switches: "-a -q -s -n -v --all --amend --no-edit --no-verify --allow-empty --signoff --quiet",
        flags: { ...MESSAGE_FLAGS, value: "--author --date --fixup" },
      },
      branch: {
        ...READS_CONFIG,
        switches:
          "-a -r -v -l -m -d --all --list --remotes --show-current --merged --no-merged --contains --no-contains --delete --color --no-color --verbose --quiet -q -i --ignore-case --column --no-column --abbrev --no-abbrev",
        flags: { value: "--sort --format --points-at -u --set-upstream-to" },
        when: { "-D -M -C -f --force": DISCARDS_CHANGES },
      },
      tag: {
        ...READS_CONFIG,
        switches:
          "-# -l -a -n -i --list --contains --no-contains --points-at --merged --no-merged --ignore-case --column --color",
        flags: { ...MESSAGE_FLAGS, value: "--sort --format" },
        when: { "-d --delete -f --force": DISCARDS_CHANGES },
      },
      checkout: { ...SWITCH_DESCRIPTOR, syntax: "git-checkout" },
      switch: SWITCH_DESCRIPTOR,
      restore: {
        ...READS_CONFIG,
        ...DISCARDS_CHANGES,
        operands: ["edit"],
        flags: { value: "-s --source" },
        when: {
          "-S --staged": { operands: ["list"], discards: false },
          "-W --worktree": { ...DISCARDS_CHANGES, operands: ["edit"] },
        },
      },
      reset: {
        ...READS_CONFIG,
        switches: "-q --soft --mixed",
        when: { "--hard --merge --keep": { ...REWRITES_WORKING_TREE, does: "destroy" } },
      },
      clean: {
        ...READS_CONFIG,
        ...DISCARDS_CHANGES,
        operands: ["delete"],
        fallback: ".",
        switches: "-f -d -x -X -q --force --quiet",
        flags: { value: "-e --exclude" },
        when: { "-n --dry-run": { operands: ["list"], discards: false } },
      },
      rm: {
        ...READS_CONFIG,
        operands: ["delete"],
        switches: "-r -q",
        when: { "-f --force": DISCARDS_CHANGES, "--cached": { operands: ["list"], discards: false } },
      },
      mv: {
        ...READS_CONFIG,
        does: "move",
        operands: ["source"],
        last: "destination",
        switches: "-v",
        when: { "-f --force": DISCARDS_CHANGES },
      },
      stash: {
        ...LISTS_WORKING_TREE,
        does: "nothing",
        switches: "-u -q -k --include-untracked --keep-index --index",
        flags: { text: "-m --message" },
        commands: {
          push: LISTS_WORKING_TREE,
          save: { ...LISTS_WORKING_TREE, operands: ["text"] },
          "list show": HISTORY_DESCRIPTOR,
          "pop apply branch": REWRITES_WORKING_TREE,
          "drop clear": { ...READS_CONFIG, does: "destroy" },
        },
      },
      "merge rebase cherry-pick revert": {
        ...RUNS_HOOKS,
        switches: "-q --continue --no-edit --no-ff --ff-only --squash --no-commit --autostash",
        flags: { text: "-m --message", value: "--onto", line: "-x --exec" },
        when: { "--abort --skip": DISCARDS_CHANGES },
      },
      "apply am": {
        ...REWRITES_WORKING_TREE,
        operands: ["read"],
        switches: "-3 -R -v --3way --index --reverse --reject",
        flags: { value: "-p --whitespace" },
        when: { "--check --stat": READS_CONFIG, "--apply": REWRITES_WORKING_TREE, "--abort --skip": DISCARDS_CHANGES },
      },
      init: { operands: ["meta"], fallback: ".", switches: "-q", flags: { value: "-b --initial-branch" } },
      clone: {
        operands: ["remote", "clone"],
        switches: "-q --quiet --single-branch --no-tags",
        flags: { value: "--depth -b --branch --filter", code: "-c --config -u --upload-pack --template" },
      },
      "fetch ls-remote": {
        ...READS_CONFIG,
        does: "web",
        syntax: "git-refspecs",
        operands: ["remote", "value"],
        switches:
          "-f -p -q -t -v --all --force --prune --tags --heads --branches --refs --symref --exit-code --get-url --dry-run --no-tags --quiet --unshallow",
        when: { "-P --prune-tags": DISCARDS_CHANGES },
        flags: { value: "--depth", code: "--upload-pack" },
      },
      pull: {
        ...addHookPath(REWRITES_WORKING_TREE, "post-merge"),
        does: "web",
        syntax: "git-refspecs",
        operands: ["remote", "value"],
        switches: "-f -q -r -p --force --rebase --no-rebase --ff-only --no-edit --autostash --prune --quiet",
      },
      push: {
        ...addHookPath(READS_CONFIG, "pre-push"),
        does: "send",
        ignoresInput: true,
        publication: "push",
        syntax: "git-refspecs",
        when: { "-f --force --force-with-lease --force-if-includes -d --delete --mirror --prune": DISCARDS_CHANGES },
        operands: ["remote", "value"],
        switches: "-u -q -v -n --set-upstream --tags --follow-tags --dry-run --no-verify --quiet",
        flags: { remote: "--repo", code: "--receive-pack --exec" },
      },
      remote: {
        ...READS_CONFIG,
        does: "nothing",
        switches: "-n -v --verbose",
        commands: {
          "get-url": { ...READS_CONFIG, switches: "--push --all" },
          "show update prune": { ...READS_CONFIG, does: "web", operands: ["remote"] },
          "add set-url": {
            does: "change",
            syntax: "git-remote",
            operands: ["name", "remote-url"],
            switches: "--add --delete --push --tags --no-tags",
            flags: { name: "-t -m" },
          },
          "rename remove rm set-head set-branches": {
            ...READS_CONFIG,
            does: "change",
            operands: ["setting"],
            switches: "-a -d --add --auto --delete",
          },
        },
      },
      config: {
        syntax: "git-config",
        switches:
          "-l --list --get --get-all --get-regexp --global --local --system --show-origin --show-scope --name-only --worktree -z --null --add --unset --unset-all --replace-all --remove-section --rename-section --bool",
        flags: { read: "-f --file" },
      },
      worktree: {
        does: "interpret",
        commands: {
          list: { ...READS_CONFIG, switches: "-v -z --verbose --porcelain" },
          add: {
            ...READS_CONFIG,
            operands: ["clone", "value"],
            flags: { value: "-b -B" },
            when: { "-B": DISCARDS_CHANGES },
          },
          remove: { ...READS_CONFIG, ...DISCARDS_CHANGES, operands: ["delete"], switches: "-f --force" },
        },
      },
      submodule: {
        does: "interpret",
        commands: {
          status: { ...READS_CONFIG, switches: "--cached --recursive" },
          "deinit update": { does: "interpret", when: { "-f --force": DISCARDS_CHANGES } },
        },
      },
      "filter-branch filter-repo prune update-ref": DISCARDING_RUN,
      "checkout-index send-pack replace": { does: "interpret", when: { "-f --force --mirror": DISCARDS_CHANGES } },
      "read-tree": { does: "interpret", when: { "--reset": DISCARDS_CHANGES } },
      gc: { does: "interpret", when: { "--prune": DISCARDS_CHANGES } },
      repack: { does: "interpret", when: { "-a --cruft-expiration --unpack-unreachable": DISCARDS_CHANGES } },
      notes: {
        does: "interpret",
        commands: { "list show": { implies: HISTORY_DESCRIPTOR.implies }, "remove prune": DISCARDING_RUN },
      },
      lfs: { does: "interpret", commands: { "prune migrate": DISCARDING_RUN } },
      credential: { does: "credentials" },
    },
  },
};
