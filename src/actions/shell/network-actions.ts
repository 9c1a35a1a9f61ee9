import { getBaseName } from "../../common/paths.ts";
import type { ActionByKind, Target } from "../../events/action.ts";
import type { ShellCall } from "./analysis-state.ts";
import { getValuesByRole, type ParsedInvocation } from "./arguments.ts";
import { addChangeActions } from "./change-actions.ts";
import { findCredential } from "./credentials.ts";
import {
  appendGitReferences,
  createUrlTarget,
  formatGitReferences,
  getRecipientTargets,
  getRecordTargets,
  getSiteTargets,
  isUrl,
  usesImplicitRepository,
} from "./destinations.ts";
import { addRead, addWrite, parseRemoteHost, resolveValuePath } from "./file-actions.ts";
import { pushesTopicBranches } from "./git-arguments.ts";
import { parseMail } from "./mail.ts";
import { buildPayload, type Payload } from "./payload.ts";
import { addServiceCall } from "./service-calls.ts";
import { createLiteralValue, replaceValueText } from "./value.ts";

/** Returns `invocation` as a send if it writes text or files into a record that others can read. */
function applyPublishing(invocation: ParsedInvocation): ParsedInvocation {
  const isSend = invocation.behaviour.publishes && getValuesByRole(invocation, "text", "upload").length > 0;
  return isSend ? { ...invocation, behaviour: { ...invocation.behaviour, does: "send" } } : invocation;
}

/** Adds the open, send and remote change actions of `parsedInvocation`. Returns whether they are certain. */
export function addNetworkActions(parsedInvocation: ParsedInvocation, call: ShellCall): boolean {
  const invocation = applyPublishing(parsedInvocation);
  const { does, letter: readsEmail } = invocation.behaviour;
  const sites = getSiteTargets(invocation);
  const mail = readsEmail ? parseMail(call.scope.input) : { recipients: [], attachments: [] };
  const recipients = [...getRecipientTargets(invocation, call.state.cwd), ...(mail?.recipients ?? [])];
  const areLocalUrlsCertain = addLocalUrls(invocation, call);
  const areDownloadsCertain = addDownloads(invocation, sites, call);
  const isCertain = areLocalUrlsCertain && areDownloadsCertain && mail !== undefined;
  addChangeActions(parsedInvocation, recipients, call);
  if (sites.length === 0 && recipients.length === 0 && does !== "send") return isCertain;
  const payload = buildPayload(invocation, call, mail?.attachments ?? []);
  if (addServiceCall(invocation, payload, call)) return isCertain;
  return addOutboundActions(invocation, sites, recipients, payload, call) && isCertain;
}

/** A send addresses the records that it identifies if it has no other destination, or if it adds guests to them. */
function getSendTargets(invocation: ParsedInvocation, destinations: readonly Target[]): readonly Target[] {
  const { does, publishes } = invocation.behaviour;
  const editsRecord = publishes && does === "send" && !invocation.grammar.roles.has("repository");
  return destinations.length === 0 || editsRecord
    ? [...destinations, ...getRecordTargets(invocation, "id")]
    : destinations;
}

/** The destination of a send that names none. A record of a code host goes to the working directory's repository. */
function getImplicitTarget({ name, behaviour }: ParsedInvocation, { state }: ShellCall): Target {
  return behaviour.postsToRepository && !state.hasUnsafeEnvironment
    ? { type: "recipient", value: "repository", kind: state.cwd }
    : { type: "unknown", value: name };
}

/** Whether the unknown `target` is a URL that was computed without private data. */
function isPublicUrl(target: Target, invocation: ParsedInvocation): boolean {
  const urls = getValuesByRole(invocation, "url", "location").filter(({ text }) => text === target.value);
  return urls.length > 0 && urls.every(({ isPublic }) => isPublic);
}

/** Adds an open or a send for each destination. Returns whether the protocols and the payload are certain. */
function addOutboundActions(
  invocation: ParsedInvocation,
  sites: readonly Target[],
  recipients: readonly Target[],
  payload: Payload,
  call: ShellCall,
): boolean {
  const {
    state,
    scope: { analysis },
  } = call;
  const { name } = invocation;
  const { does } = invocation.behaviour;
  const isUpload = getValuesByRole(invocation, "destination").some(parseRemoteHost);
  if (isUpload)
    payload.files.push(
      ...getValuesByRole(invocation, "source").map((source) => resolveValuePath(source, state, analysis)),
    );
  const isSend = does === "send" || does === "interpret" || isUpload || payload.isPresent;
  const targets = getSendTargets(invocation, [...sites, ...recipients]);
  const credential = findCredential(invocation, call);
  const text = payload.texts.map((payloadText) => credential?.remainders.get(payloadText) ?? payloadText).join("\n");
  if (targets.length === 0)
    analysis.addAction(createSendAction(invocation, getImplicitTarget(invocation, call), text, payload, call));
  let isCertain = !payload.isUncertain;
  for (const target of targets) {
    const isFetchableUrl = target.type === "site" && /^(?:https?|ssh|git):/i.test(target.value);
    isCertain &&= isFetchableUrl || target.type !== "site";
    if (isFetchableUrl && !isSend) {
      analysis.addAction({ kind: "open", to: appendGitReferences(target, formatGitReferences(invocation)) });
      continue;
    }
    const action = createSendAction(invocation, target, text, payload, call);
    if (target.type === "unknown" && !isPublicUrl(target, invocation)) action.fed = true;
    if (credential && isFetchableUrl) action.credential = credential.variableName;
    analysis.addAction(action);
    if (sites.includes(target)) analysis.addAction({ kind: "consult", of: "web", name });
  }
  return isCertain;
}

function classifyPublication(invocation: ParsedInvocation): ActionByKind<"send">["publication"] {
  const { publication } = invocation.behaviour;
  if (publication !== "push") return publication;
  return pushesTopicBranches(invocation) ? "topic-branch" : "push";
}

function createSendAction(
  invocation: ParsedInvocation,
  to: Target,
  text: string,
  payload: Payload,
  { state }: ShellCall,
): ActionByKind<"send"> {
  const { name, behaviour } = invocation;
  const action: ActionByKind<"send"> = { kind: "send", name, to };
  const account = getValuesByRole(invocation, "account").at(-1);
  if (account?.kind === "literal") action.account = account.text;
  if (to.type !== "unknown" && usesImplicitRepository(invocation)) {
    action.repository = state.cwd;
    action.publication = classifyPublication(invocation);
  }
  if (text) action.text = text;
  if (behaviour.approves) action.approves = true;
  if (behaviour.draft) action.draft = true;
  if (behaviour.undoable === "event") action.invites = true;
  if (payload.files.length > 0) action.files = payload.files;
  if (payload.hasDynamicInput) action.fed = true;
  return action;
}

/** Adds reads for `file:` URLs and for locations that are not URLs. Returns whether every path is certain. */
function addLocalUrls(invocation: ParsedInvocation, { state, scope }: ShellCall): boolean {
  let isCertain = true;
  for (const { role, value } of invocation.arguments) {
    if (role !== "url" && role !== "location") continue;
    const path = /^file:(?:\/\/[^/]*)?(.*)$/is.exec(value.text)?.[1];
    if (path === undefined && (role === "url" || isUrl(value))) continue;
    const isPathCertain = addRead(replaceValueText(value, path ?? value.text), state, scope.analysis);
    isCertain &&= isPathCertain && !/[%{[?#]/.test(path ?? "");
  }
  return isCertain;
}

/** Adds the write of a download or clone whose name defaults to the last URL segment. Returns whether it is certain. */
function addDownloads(invocation: ParsedInvocation, sites: readonly Target[], { state, scope }: ShellCall): boolean {
  const isClone =
    invocation.behaviour.operands?.includes("clone") === true && getValuesByRole(invocation, "clone").length === 0;
  if (invocation.behaviour.does !== "download" && !isClone) return true;
  const directory = getValuesByRole(invocation, "output").at(-1) ?? createLiteralValue(".");
  const sources =
    sites.length > 0 ? sites : getValuesByRole(invocation, "repository").map((value) => createUrlTarget(value));
  return (
    sources.length > 0 &&
    sources.every(({ type, value }) => {
      const path = value.replace(/^[^/]*\/\/[^/]*/, "").replace(/[?#].*/s, "");
      const name = isClone ? getBaseName(path.replace(/(?:\/?\.git)?\/?$/, "")) : getBaseName(path) || "index.html";
      const isPathCertain = addWrite(
        replaceValueText(directory, `${directory.text}/${name}`),
        { how: isClone ? "clone" : "content" },
        state,
        scope.analysis,
      );
      return isPathCertain && type === "site" && !name.includes("%");
    })
  );
}
