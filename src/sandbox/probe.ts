import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { readStatus } from "./paths.ts";
import type { Runtime } from "./runtime.ts";
import { quoteWords } from "./scripts.ts";
import { type Confinement, SandboxError, type WrappedCommand } from "./types.ts";

const PROBE_TIMEOUT_MS = 30_000;

/** Kernel settings that forbid unprivileged user namespaces, with the value that permits them. */
const NAMESPACE_SETTINGS = [
  { name: "kernel.apparmor_restrict_unprivileged_userns", forbidding: "1", permitting: "0" },
  { name: "kernel.unprivileged_userns_clone", forbidding: "0", permitting: "1" },
  { name: "user.max_user_namespaces", forbidding: "0", permitting: "15000" },
] as const;

/** Returns the likely fix for a sandbox whose programs are installed but do not work. */
export async function suggestFix(): Promise<string> {
  for (const { name, forbidding, permitting } of NAMESPACE_SETTINGS) {
    const value = await readFile(`/proc/sys/${name.replace(".", "/")}`, "utf8").catch(() => undefined);
    if (value?.trim() === forbidding) return `sudo sysctl -w ${name}=${permitting} (persist it in /etc/sysctl.d)`;
  }
  if ((await readStatus("/.dockerenv")) || (await readStatus("/run/.containerenv"))) {
    return "Let the container create user namespaces (its seccomp, AppArmor and masked-path options), or use the host's Docker sandbox.";
  }
  return "Check that unprivileged user namespaces are permitted: bwrap --unshare-all --ro-bind / / true";
}

/** Runs a command that attempts a denied read, write and connection, and throws unless all three fail. */
export async function verifyConfinement(
  runtime: Runtime,
  wrap: (command: string, confinement: Confinement) => Promise<WrappedCommand>,
): Promise<void> {
  const directory = await mkdtemp(join(runtime.temporaryDirectory, "probe-"));
  const server = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  let wrapped: WrappedCommand | undefined;
  try {
    await once(server, "listening");
    await mkdir(join(directory, "home"));
    await writeFile(join(directory, "unreadable"), "content\n");
    await writeFile(join(directory, "read-only"), "content\n");
    const script = `read -r line <unreadable && echo read
echo >>read-only && echo write
echo >/dev/tcp/127.0.0.1/${(server.address() as AddressInfo).port} && echo connection
echo >writable && echo confined`;
    wrapped = await wrap(quoteWords(runtime.programs.bash, "-c", script), {
      writableDirectories: [directory],
      homeDirectory: join(directory, "home"),
      unreadablePaths: [join(directory, "unreadable")],
      readablePaths: [],
      readOnlyPaths: [join(directory, "read-only")],
      isUnreadable: () => false,
      isReadOnly: () => false,
      isSecretVariable: () => false,
      credentialBindings: [],
      env: {},
    });
    const options = { cwd: directory, timeout: PROBE_TIMEOUT_MS };
    const { stdout } = await promisify(execFile)("/bin/sh", ["-c", wrapped.command], options);
    if (stdout !== "confined\n")
      throw new SandboxError(`the sandbox permitted: ${stdout.replace("confined", "").trim()}`);
  } finally {
    server.close();
    await wrapped?.release();
    await rm(directory, { recursive: true, force: true });
  }
}
