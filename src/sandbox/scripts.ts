import { basename, isAbsolute } from "node:path";
import type { Programs } from "./programs.ts";
import { SandboxError } from "./types.ts";

/** The program, on `PATH` inside, that stops the background processes of earlier commands. */
export const STOP_PROGRAM_NAME = "stop-sandbox-servers";

const SETUP_FAILURE_EXIT_CODE = 125;
const SECRET_NAME_GLOBS = "*TOKEN|*SECRET|*PASSWORD|*PASSWD|*_PASS|*_KEY|*APIKEY|*CREDENTIAL|*CREDENTIALS";
/** Expands to the name of every variable. Unlike `$(compgen -e)`, it starts no process. */
const VARIABLE_NAME_EXPANSIONS = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"]
  .map((initial) => `\${!${initial}*}`)
  .join(" ");
/** ` -- sh -c 'sh -c "relays; helper"'`, at the end of the library's command. It captures all but the relays. */
const RELAY_SCRIPT_PATTERN = / -- \S+ -c '(\S+ -c '"'"')\{ \S+ TCP6-LISTEN:[^]*?\n(SRT_ALLOW_NESTED_USERNS=0 [^]*)'$/;
/** How the library writes a single quote inside single quotes. */
const ESCAPED_QUOTE = `'"'"'`;
const POLL_INTERVAL_SECONDS = 0.2;
const SHELL_ARGUMENTS_BY_NAME = new Map<string, readonly string[]>([
  ["bash", ["--noprofile", "--norc", "-c"]],
  ["zsh", ["-f", "-c"]],
  ["sh", ["-c"]],
  ["dash", ["-c"]],
  ["ksh", ["-c"]],
]);

export function quoteWords(...words: string[]): string {
  if (words.some((word) => word.includes("\0"))) throw new SandboxError("a command or variable contains a NUL byte");
  return words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(" ");
}

function getShellInvocation(programs: Programs): string[] {
  const shell = process.env.SHELL ?? "";
  const shellArguments = SHELL_ARGUMENTS_BY_NAME.get(basename(shell));
  if (shellArguments && isAbsolute(shell)) return [shell, ...shellArguments];
  return [programs.bash, "--noprofile", "--norc", "-c"];
}

/**
 * Adapts `libraryCommand` to the shared network namespace, which the launcher joins and which has its own relay. It
 * removes `--unshare-net`, the relays, and the outer shell around them. A command of another form keeps the last two,
 * and is no less confined.
 */
export function removePrivateNetwork(libraryCommand: string): string {
  return libraryCommand
    .replace(" --unshare-net ", " ")
    .replace(
      RELAY_SCRIPT_PATTERN,
      (_match, shell: string, helper: string) => ` -- ${(shell + helper).replaceAll(ESCAPED_QUOTE, "'")}`,
    );
}

/**
 * Returns the script that the library runs in place of `bwrap`, outside the sandbox. It passes the library's arguments
 * on, but joins the shared network namespace, and returns when the command does although background processes remain.
 *
 * The coprocess is the parent of `bwrap --die-with-parent`. It exits, and so kills the sandbox, if the launcher dies
 * before the command reports its status on descriptor 3. Output goes through FIFOs, because the sandbox's init
 * processes would hold the host's pipes open for as long as any background process. With -p, bash ignores BASH_ENV.
 */
export function createLauncherScript(programs: Programs): string {
  const cat = quoteWords(programs.cat);
  return `#!${programs.bash} -p
directory=$SANDBOX_COMMAND_DIRECTORY namespace_pid=$SANDBOX_NAMESPACE_PID
unset SANDBOX_COMMAND_DIRECTORY SANDBOX_NAMESPACE_PID
if [[ ! -e /proc/$namespace_pid/ns/net || /proc/$namespace_pid/ns/net -ef /proc/self/ns/net ]]; then
  echo "sandbox: the network namespace no longer exists" >&2
  exit ${SETUP_FAILURE_EXIT_CODE}
fi
# The host adds credentials of its own at launch. The arguments set a placeholder for each one that was known earlier.
for name in ${VARIABLE_NAME_EXPANSIONS}; do
  case \${name^^} in ${SECRET_NAME_GLOBS}) unset "$name" ;; esac
done
# The host allocates a PTY for this command alone, so it may stay the controlling terminal.
[[ $1 == --new-session && -t 0 && -t 1 ]] && shift
exec 7<&0
if [[ -t 1 ]]; then
  trap '' INT QUIT
  exec 6>&1
else
  exec 6>/dev/null
fi
coproc {
  exec 2>"$directory/setup.log"
  echo "$BASHPID" >"$directory/pid"
  ${quoteWords(programs.nsenter)} --target "$namespace_pid" --user --net --preserve-credentials \\
    ${quoteWords(programs.bwrap)} "$@" <&7 3>&1 >&6 6>&- 7<&- &
  exec >&- 6>&- 7<&-
  read -r && wait "$!"
}
# This overlaps with the start of bwrap. The supervisor waits for the FIFOs.
if [[ ! -t 1 ]]; then
  ${quoteWords(programs.mkfifo)} "$directory/shared/stdout" "$directory/shared/stderr" || exit ${SETUP_FAILURE_EXIT_CODE}
  exec 4<>"$directory/shared/stdout" 5<>"$directory/shared/stderr" 8<"$directory/shared/stdout"
  ${cat} <&8 2>/dev/null 4>&- 5>&- 7<&- &
  exec 8<"$directory/shared/stderr"
  ${cat} <&8 >&2 4>&- 5>&- 7<&- &
  exec 8<&-
fi
read -r status state <&"\${COPROC[0]}"
echo >&"\${COPROC[1]}"
exec 4>&- 5>&-
[[ $state == background ]] || wait
[[ $status =~ ^[0-9]{1,3}$ ]] && exit "$status"
${cat} "$directory/setup.log" >&2
exit ${SETUP_FAILURE_EXIT_CODE}
`;
}

export interface SupervisorParameters {
  readonly programs: Programs;
  readonly command: string;
  readonly variables: Readonly<Record<string, string>>;
  readonly sharedDirectory: string;
  readonly cacheDirectory: string;
  readonly programDirectory: string;
}

/** Returns the POSIX script that runs fully confined. It alone contains the command's text and the call's variables. */
export function createSupervisorScript(parameters: SupervisorParameters): string {
  const { programs, command, variables, sharedDirectory, cacheDirectory, programDirectory } = parameters;
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  const invocation = quoteWords("--", ...assignments, ...getShellInvocation(programs), command);
  const preamble = `export PATH="$PATH":${quoteWords(`${cacheDirectory}/prefix/bin:${programDirectory}`)}
export GIT_CONFIG_PARAMETERS="$GIT_CONFIG_PARAMETERS "${quoteWords(quoteWords(`include.path=${sharedDirectory}/gitconfig`))}`;
  if (process.platform !== "linux") return `${preamble}\nexec ${quoteWords(programs.env)} ${invocation}\n`;
  const stopPath = quoteWords(`${cacheDirectory}/stop-requests`);
  return `${preamble}
if [ -t 1 ]; then
  exec 4>&1 5>&1
else
  until [ -p ${quoteWords(`${sharedDirectory}/stderr`)} ]; do ${quoteWords(programs.sleep)} 0.005; done
  exec 4>${quoteWords(`${sharedDirectory}/stdout`)} 5>${quoteWords(`${sharedDirectory}/stderr`)}
fi
exec >/dev/null 2>&1
${quoteWords(programs.env)} --default-signal=INT,QUIT ${invocation} >&4 2>&5 3>&- 4>&- 5>&-
status=$?
exec 4>&- 5>&-
# PID -1 addresses every other process of this PID namespace, except its init process.
if ! kill -0 -1; then
  echo "$status exited" >&3
  exit
fi
read -r initial_request <${stopPath}
echo "$status background" >&3
signal=TERM
while kill -0 -1; do
  read -r request <${stopPath}
  if [ "$request" != "$initial_request" ]; then
    kill -"$signal" -1
    signal=KILL
  fi
  ${quoteWords(programs.sleep)} ${POLL_INTERVAL_SECONDS}
done
`;
}

/** Each command has its own PID namespace, so `kill` cannot address an earlier command's processes. */
export function createStopScript(programs: Programs, cacheDirectory: string): string {
  return `#!${programs.bash}
echo "$RANDOM$RANDOM$RANDOM" >${quoteWords(`${cacheDirectory}/stop-requests`)}
${quoteWords(programs.sleep)} 1
`;
}
