import { expect, test } from "vitest";
import { toChatCommand } from "../../src/plugin/command.ts";

test.each([
  [{ channel: "telegram", senderIsOwner: true, from: "telegram:1", to: "telegram:1" }, true, "chat"],
  [{ channel: "telegram" }, false, "chat"],
  [{ channel: "webchat", gatewayClientScopes: ["operator.admin"] }, true, "operator"],
  [{ channel: "webchat", gatewayClientScopes: ["operator.write"] }, false, "chat"],
  [{ channel: "whatsapp", senderIsOwner: true, from: "whatsapp:+15550100", to: "+15550100" }, true, "self-chat"],
  [{ channel: "whatsapp", senderIsOwner: true, from: "+15550100", to: "+15550199" }, true, "chat"],
])("/guard from %j: owner %s, surface %s", (ctx, owner, surface) => {
  expect(toChatCommand(ctx)).toMatchObject({ owner, surface });
});
