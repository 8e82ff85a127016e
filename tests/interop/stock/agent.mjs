// Scripted agents on the installed @a2a-js/sdk, one for each `--serve BINDING:PORT`.
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { core, express, handlers, installed, server } from "./installed.mjs";

const HOST = "127.0.0.1";
const PULSE_MILLISECONDS = 20;
const ORDINARY = [
  { do: "open" },
  { do: "status", state: "working" },
  { do: "echo" },
  { do: "status", state: "completed" },
];
const EXTENDED_CARD = JSON.parse(readFileSync(new URL("card.json", import.meta.url)));
const PUBLIC_CARD = { ...EXTENDED_CARD, skills: EXTENDED_CARD.skills.slice(0, 1) };

const { Turn, makeCard } = await installed("server");
const released = new Set();
const releases = new EventEmitter();
const turns = new Map();

async function hold(turn, { gate, pulse }) {
  while (pulse && !released.has(gate)) {
    turn.status("working");
    await sleep(PULSE_MILLISECONDS);
  }
  if (!released.has(gate)) await once(releases, gate);
}

async function execute(context, bus) {
  const turn = new Turn(context, bus);
  turns.set(context.taskId, turn);
  let { parts } = turn.message;
  let steps = ORDINARY;
  if (parts[0]?.text?.startsWith('{"script"')) {
    steps = JSON.parse(parts[0].text).script;
    parts = parts.slice(1);
  }
  const extensions = [...(context.context.requestedExtensions ?? [])].sort();
  extensions.forEach((uri) => context.context.addActivatedExtension(uri));
  const authorization = context.context.user.userName || null;
  const received = { ...turn.message, parts, ...turn.request, extensions, authorization };
  const actions = {
    open: () => turn.open(),
    status: (step) => turn.status(step.state, step.parts),
    artifact: (step) => turn.artifact(step.parts, step.append, step.last),
    echo: () => turn.artifact(parts),
    report: () => turn.artifact([{ text: JSON.stringify(received) }]),
    reply: (step) => turn.reply(step.parts),
    hold: (step) => hold(turn, step),
    release: ({ gate }) => {
      released.add(gate);
      releases.emit(gate);
    },
  };
  for (const step of steps) await actions[step.do](step);
}

async function cancelTask(taskId) {
  turns.get(taskId).status("canceled");
}

async function userBuilder({ headers: { authorization = "" } }) {
  return { isAuthenticated: Boolean(authorization), userName: authorization };
}

function serve(binding, port) {
  const url = `http://${HOST}:${port}`;
  const requestHandler = new server.DefaultRequestHandler(
    makeCard(PUBLIC_CARD, binding, url),
    new server.InMemoryTaskStore(),
    { execute, cancelTask },
    undefined,
    undefined,
    undefined,
    async () => makeCard(EXTENDED_CARD, binding, url),
  );
  const route = binding === "JSONRPC" ? handlers.jsonRpcHandler : handlers.restHandler;
  const card = handlers.agentCardHandler({ agentCardProvider: requestHandler });
  const listener = express()
    .use(`/${core.AGENT_CARD_PATH}`, card)
    .use(route({ requestHandler, userBuilder }))
    .listen(Number(port), HOST);
  // Closing idle connections would race with a client that is about to reuse one.
  listener.keepAliveTimeout = 0;
}

const { values } = parseArgs({ options: { serve: { type: "string", multiple: true } } });
for (const spec of values.serve) serve(...spec.split(":"));
