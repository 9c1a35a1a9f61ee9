import type { HereDoc, Redirect, Redirection } from "unbash";
import type { Target } from "../../events/action.ts";
import { redactPath } from "../stored-forms.ts";
import type { AnalysisScope, ExitStates, ShellAnalysis, ShellState } from "./analysis-state.ts";
import { expandParts, expandWithoutSplitting, expandWord } from "./expand.ts";
import { addRead, addWrite, isDevice } from "./file-actions.ts";
import { type AbstractValue, createLiteralValue, EMPTY_STREAM, OPAQUE_STREAM, type Stream } from "./value.ts";
import { mergeStates } from "./variables.ts";

const SOCKET_DEVICE_PATTERN = /^\/dev\/(?:tcp|udp)\/([^/]*)/;

/** The accumulated effect of a command's redirections on its standard streams. */
interface RedirectedStreams {
  input: Stream;
  /** An output descriptor is duplicated or redirected, other than by `2>/dev/null`. */
  isOutputRedirected: boolean;
  readonly outputFiles: AbstractValue[];
}

/** Applies `redirects`, and calls `walkBody` with the redirected standard input. */
export function walkWithRedirects(
  redirects: readonly Redirection[],
  state: ShellState,
  scope: AnalysisScope,
  walkBody: (scope: AnalysisScope) => ExitStates,
): ExitStates {
  if (redirects.length === 0) return walkBody(scope);
  const { analysis } = scope;
  const streams: RedirectedStreams = { input: scope.input, isOutputRedirected: false, outputFiles: [] };
  for (const redirect of redirects) applyRedirect(redirect, streams, state, scope);
  const { ok, failed, output } = walkBody({ ...scope, input: streams.input });
  for (const file of streams.outputFiles) {
    if (!addWrite(file, { how: "content", text: output.text }, state, analysis))
      analysis.addOpaqueRun(`> ${file.text}`, state);
  }
  const writesRegularFile = streams.outputFiles.some((file) => !isDevice(file.text));
  // A failed redirection aborts the command before it changes the state.
  return {
    ok,
    failed: mergeStates(failed, [state]),
    output:
      streams.isOutputRedirected || output.value?.kind === "literal"
        ? { hasData: true, text: writesRegularFile ? undefined : output.text }
        : output,
  };
}

function getFileDescriptor({ descriptor }: Redirection): number | undefined {
  return descriptor?.type === "FileDescriptor" ? descriptor.value : undefined;
}

function applyRedirect(
  redirect: Redirection,
  streams: RedirectedStreams,
  state: ShellState,
  scope: AnalysisScope,
): void {
  const text = scope.source.slice(redirect.pos, redirect.end);
  // A file opened for reading on an output descriptor can be written through a path such as `/dev/stdout`.
  if (redirect.descriptor?.type === "FileDescriptorVariable" || /^[1-9]\d*<|>& *0/.test(text))
    scope.analysis.addOpaqueRun(text, state);
  if (redirect.type !== "Redirect") {
    const body =
      redirect.type === "HereDoc"
        ? expandHereDocument(redirect, state, scope)
        : redirect.target && expandWithoutSplitting(redirect.target, state, scope);
    streams.input = getFileDescriptor(redirect) || !body ? OPAQUE_STREAM : createLiteralStream(body, scope);
  } else if (redirect.target) {
    for (const target of expandWord(redirect.target, state, scope))
      applyRedirectTarget(redirect, target, streams, state, scope);
  }
}

/** Applies one expanded `target` of `redirect`: a file descriptor to duplicate, a socket device or a file. */
function applyRedirectTarget(
  redirect: Redirect,
  target: AbstractValue,
  streams: RedirectedStreams,
  state: ShellState,
  { analysis, source }: AnalysisScope,
): void {
  const { operator } = redirect;
  const isInput = operator.startsWith("<");
  if (operator.endsWith("&") && target.kind === "literal" && /^\d*-?$/.test(target.text)) {
    if (isInput) streams.input = OPAQUE_STREAM;
    else streams.isOutputRedirected = true;
    return;
  }
  analysis.redactions.preserveValue(target, redactPath);
  const host = SOCKET_DEVICE_PATTERN.exec(target.text)?.[1];
  if (host === undefined) {
    if (isInput && !addRead(target, state, analysis))
      analysis.addOpaqueRun(source.slice(redirect.pos, redirect.end), state);
    if (operator.includes(">")) streams.outputFiles.push(target);
  } else {
    addSocketActions(target, host, analysis);
  }
  const fileDescriptor = getFileDescriptor(redirect);
  if (isInput) streams.input = target.text === "/dev/null" && !fileDescriptor ? EMPTY_STREAM : OPAQUE_STREAM;
  else streams.isOutputRedirected ||= fileDescriptor !== 2 || target.text !== "/dev/null";
}

function addSocketActions(device: AbstractValue, host: string, analysis: ShellAnalysis): void {
  const to: Target =
    device.kind === "literal" ? { type: "site", value: `tcp://${host}` } : { type: "unknown", value: device.text };
  analysis.addAction({ kind: "send", name: "/dev/tcp", to, fed: true });
  analysis.addAction({ kind: "consult", of: "web", name: "/dev/tcp" });
}

function expandHereDocument({ body }: HereDoc, state: ShellState, scope: AnalysisScope): AbstractValue {
  return body.parts ? expandParts(body.parts, state, scope) : createLiteralValue(body.text);
}

function createLiteralStream(body: AbstractValue, { analysis }: AnalysisScope): Stream {
  analysis.consumeBudget(body.text.length);
  analysis.isVerbatimOutput = false;
  analysis.redactions.redactValue(body);
  return { hasData: true, text: body.text, isComplete: body.kind === "literal" };
}
