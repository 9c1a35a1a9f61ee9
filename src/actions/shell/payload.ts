import type { ShellCall } from "./analysis-state.ts";
import type { ParsedInvocation } from "./arguments.ts";
import type { ArgumentRole } from "./descriptor.ts";
import { addRead, isDevice, resolveValuePath } from "./file-actions.ts";
import { type AbstractValue, createLiteralValue, replaceValueText } from "./value.ts";

/** The data that a call sends to its destinations. */
export interface Payload {
  readonly texts: string[];
  readonly files: string[];
  /** Part of the data comes from standard input, a variable or a substitution. */
  hasDynamicInput: boolean;
  /** The request has a body, a custom header or a method other than GET and HEAD. */
  isPresent: boolean;
  /** The path of an attached file is not certain. */
  isUncertain: boolean;
}

/** Matches headers with a well-known value, which cannot exfiltrate data. */
const FIXED_HEADER_PATTERN =
  /^(?:(?:accept|content-type): ?(?:\*\/\*|text\/(?:html|plain|markdown|csv|xml)|application\/(?:json|xml|pdf|(?:rss|atom)\+xml|vnd\.github(?:\.v3)?(?:\.raw|\.diff)?(?:\+json)?))|accept-language: ?[a-z]{2}(?:-[a-z]{2})?|accept-encoding: ?gzip|cache-control: ?no-cache|[\w-]{1,16}-version: ?\d{4}-\d\d-\d\d|(?:user-agent: ?)?(?:mozilla\/5\.0|curl))$/i;

export function isFixedHeader({ kind, text }: AbstractValue): boolean {
  return kind === "literal" && FIXED_HEADER_PATTERN.test(text);
}

/** Returns the path of the file that a request body, form field or header is read from, if any. */
export function extractPayloadFile(role: ArgumentRole, { text }: AbstractValue): string | undefined {
  if (role === "data") return /^[\w.-]*@(.+)$/s.exec(text)?.[1];
  if (role === "header") return /^@(.+)$/s.exec(text)?.[1];
  if (role !== "form") return undefined;
  return text.includes("=") ? /^[^=]*=[@<]"?([^;"]+)/.exec(text)?.[1] : text;
}

const BODY_ROLES: ReadonlySet<ArgumentRole> = new Set(["text", "title", "secret", "data", "form"]);

function isBodyArgument(role: ArgumentRole, value: AbstractValue): boolean {
  return BODY_ROLES.has(role) || (role === "header" && !isFixedHeader(value));
}

function isWriteMethod(role: ArgumentRole, { text }: AbstractValue): boolean {
  return role === "method" && text !== "GET" && text !== "HEAD";
}

/** A form field can take its headers from a further file. */
function attachesHeaders(role: ArgumentRole, { text }: AbstractValue): boolean {
  return role === "form" && /;\s*headers=[@<]/.test(text);
}

function sendsInputByDefault({ grammar, behaviour }: ParsedInvocation): boolean {
  return !grammar.roles.has("data") && !behaviour.ignoresInput;
}

/**
 * Collects the data that `invocation` sends, and adds a read for each attached file. `inputAttachments` are the paths
 * that its standard input attaches, in which the program expands `~`.
 */
export function buildPayload(
  invocation: ParsedInvocation,
  { state, scope }: ShellCall,
  inputAttachments: readonly string[],
): Payload {
  const payload: Payload = { texts: [], files: [], hasDynamicInput: false, isPresent: false, isUncertain: false };
  const attachInput = (): void => {
    payload.hasDynamicInput = true;
    if (scope.input.text) payload.texts.push(scope.input.text);
  };
  const attachFile = (file: AbstractValue): void => {
    if (file.text === "-" || file.text === "." || isDevice(file.text)) attachInput();
    else payload.files.push(resolveValuePath(file, state, scope.analysis));
    // curl expands braces and comma-separated lists to several files.
    payload.isUncertain ||= !addRead(file, state, scope.analysis) || /[{,]/.test(file.text);
  };
  for (const path of inputAttachments) attachFile(createLiteralValue(path.replace(/^~/, () => scope.analysis.home)));
  for (const { role, value } of invocation.arguments) {
    const file = role === "upload" ? value.text : extractPayloadFile(role, value);
    const isBody = isBodyArgument(role, value);
    if (file !== undefined) attachFile(replaceValueText(value, file));
    if (isBody) payload.texts.push(value.text);
    if (attachesHeaders(role, value)) payload.isUncertain = true;
    // A computed body may expand to `@FILE`.
    if (value.kind === "unknown" && (role === "data" || role === "form")) payload.hasDynamicInput = true;
    if (!isBody && file === undefined && !isWriteMethod(role, value)) continue;
    payload.isPresent = true;
    payload.hasDynamicInput ||= value.isDynamic === true || value.kind === "unknown";
  }
  if (scope.input.hasData && sendsInputByDefault(invocation) && !payload.hasDynamicInput) attachInput();
  return payload;
}
