// Signs and verifies with the @a2a-js/sdk 1.x in the working directory. A card is in the SDK's
// parsed form, as its own server and client hold it, unless `form` is "json".
import { createPrivateKey, createPublicKey } from "node:crypto";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const { core, client } = await import(pathToFileURL("sdk.mjs"));
console.debug = () => {}; // The verifier reports each signature that it passes over.

async function run({ op, card, key, alg, form }) {
  if (op === "sign") {
    const header = { alg, kid: "agent", typ: "JOSE" };
    const sign = core.generateAgentCardSignature(createPrivateKey(key), header);
    return sign(form === "json" ? card : core.AgentCard.fromJSON(card));
  }
  const received = form === "json" ? card : client.AgentCardResolver.default.normalizeAgentCard(card);
  await core.verifyAgentCardSignature(async () => createPublicKey(key))(received);
  return null;
}

for await (const line of createInterface({ input: process.stdin })) {
  const answer = await run(JSON.parse(line)).then(
    (card) => ({ card }),
    (error) => ({ error: error.message }),
  );
  console.log(JSON.stringify(answer));
}
