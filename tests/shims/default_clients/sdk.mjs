// The client of the @a2a-js/sdk in the working directory.
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const { core, client } = await import(pathToFileURL("sdk.mjs"));

function request(messageId) {
  if (core.A2A_PROTOCOL_VERSION) {
    const message = { messageId, role: "ROLE_USER", parts: [{ text: "hello" }] };
    return core.SendMessageRequest.fromJSON({ message });
  }
  const parts = [{ kind: "text", text: "hello" }];
  return { message: { kind: "message", messageId, role: "user", parts } };
}

for await (const url of createInterface({ input: process.stdin })) {
  const error = await new client.ClientFactory()
    .createFromUrl(url)
    .then((agent) => agent.sendMessage(request(randomUUID())))
    .then(() => null, String);
  console.log(JSON.stringify(error));
}
