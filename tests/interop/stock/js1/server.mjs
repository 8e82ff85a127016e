// A scripted agent's turn on @a2a-js/sdk 1.x.
import { randomUUID } from "node:crypto";
import { core, server } from "../installed.mjs";
import { messageJson, partJson, readMessage, stateName } from "./forms.mjs";

export const makeCard = (card, binding, url) =>
  core.AgentCard.fromJSON({
    ...card,
    capabilities: { ...card.capabilities, extendedAgentCard: true },
    supportedInterfaces: [{ url, protocolBinding: binding, protocolVersion: "1.0" }],
  });

export class Turn {
  constructor(context, bus) {
    this.context = context;
    this.bus = bus;
    this.ids = { taskId: context.taskId, contextId: context.contextId };
    this.message = readMessage(context.userMessage);
    this.request = { requestMetadata: context.request.metadata ?? {} };
  }

  open() {
    const { task, taskId: id, contextId, userMessage } = this.context;
    const fresh = core.Task.fromJSON({ id, contextId, status: { state: stateName("submitted") } });
    // This SDK wants a Task first on every turn, not only on the first.
    this.bus.publish(server.AgentEvent.task(task ?? { ...fresh, history: [userMessage] }));
  }

  status(state, parts = []) {
    const message = parts.length ? this.#message(parts, this.ids) : undefined;
    const status = { state: stateName(state), message, timestamp: new Date().toISOString() };
    const update = core.TaskStatusUpdateEvent.fromJSON({ ...this.ids, status });
    this.bus.publish(server.AgentEvent.statusUpdate(update));
  }

  artifact(parts, append = false, lastChunk = false) {
    const artifact = { artifactId: "result", parts: parts.map(partJson) };
    const members = { ...this.ids, artifact, append, lastChunk };
    const update = core.TaskArtifactUpdateEvent.fromJSON(members);
    this.bus.publish(server.AgentEvent.artifactUpdate(update));
  }

  reply(parts) {
    const message = this.#message(parts, { contextId: this.ids.contextId });
    this.bus.publish(server.AgentEvent.message(core.Message.fromJSON(message)));
  }

  #message(parts, ids) {
    return messageJson({ id: randomUUID(), role: "agent", parts, ...ids });
  }
}
