// Drives the installed @a2a-js/sdk's client. driver.py describes the commands.
import { createInterface } from "node:readline";
import { client, installed } from "./installed.mjs";

const { operations, signal } = await installed("client");
const cards = new Map();

async function connect({ url, binding, token }, responseHeaders) {
  async function fetchImpl(target, init = {}) {
    const headers = new Headers(init.headers);
    if (token) headers.set("authorization", `Bearer ${token}`);
    const response = await fetch(target, { ...init, headers });
    Object.assign(responseHeaders, Object.fromEntries(response.headers));
    return response;
  }
  const key = `${url} ${token}`;
  if (!cards.has(key)) {
    cards.set(key, await new client.DefaultAgentCardResolver({ fetchImpl }).resolve(url));
  }
  const Transport =
    binding === "JSONRPC" ? client.JsonRpcTransportFactory : client.RestTransportFactory;
  const factory = new client.ClientFactory({ transports: [new Transport({ fetchImpl })] });
  return operations(await factory.createFromAgentCard(cards.get(key)), cards.get(key));
}

async function run(command) {
  const answer = (members) => console.log(JSON.stringify({ id: command.id, ...members }));
  const headers = {};
  try {
    const outcome = (await connect(command.caller, headers))[command.op](command.arguments);
    for await (const value of Symbol.asyncIterator in outcome ? outcome : [outcome]) {
      answer({ value: value ?? null });
    }
    answer({ headers });
  } catch (error) {
    answer({ error: { signal: signal(error), text: error.stack } });
  }
}

for await (const line of createInterface({ input: process.stdin })) run(JSON.parse(line));
process.exit();
