// A scripted agent's turn on @a2a-js/sdk 0.3.
import { randomUUID } from "node:crypto";
import { makeMessage, makePart, read } from "./forms.mjs";

export const makeCard = (card, binding, url) => ({
  ...card,
  url,
  preferredTransport: binding,
  protocolVersion: "0.3.0",
  supportsAuthenticatedExtendedCard: true,
});

export class Turn {
  constructor(context, bus) {
    this.context = context;
    this.bus = bus;
    this.ids = { taskId: context.taskId, contextId: context.contextId };
    this.message = read(context.userMessage);
    this.request = {}; // This SDK keeps the request's metadata from the executor.
  }

  open() {
    const { task, taskId: id, contextId, userMessage } = this.context;
    if (task) return;
    const status = { state: "submitted" };
    this.bus.publish({ kind: "task", id, contextId, status, history: [userMessage] });
  }

  status(state, parts = []) {
    const message = parts.length ? this.#message(parts, this.ids) : undefined;
    const status = { state, message, timestamp: new Date().toISOString() };
    this.bus.publish({ kind: "status-update", ...this.ids, status, final: state !== "working" });
  }

  artifact(parts, append = false, lastChunk = false) {
    const artifact = { artifactId: "result", parts: parts.map(makePart) };
    this.bus.publish({ kind: "artifact-update", ...this.ids, artifact, append, lastChunk });
  }

  reply(parts) {
    this.bus.publish(this.#message(parts, { contextId: this.ids.contextId }));
  }

  #message(parts, ids) {
    return makeMessage({ id: randomUUID(), role: "agent", parts, ...ids });
  }
}
