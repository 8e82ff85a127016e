// @a2a-js/sdk 0.3 objects to and from the neutral form.
import { present } from "../installed.mjs";

export function makePart({ text, data, url, hex, name, mediaType, metadata }) {
  if (text !== undefined) return { kind: "text", text, metadata };
  if (data !== undefined) return { kind: "data", data, metadata };
  const content = url ? { uri: url } : { bytes: Buffer.from(hex, "hex").toString("base64") };
  return { kind: "file", file: { ...content, name, mimeType: mediaType }, metadata };
}

export const makeMessage = ({ id, role, parts, taskId, contextId, metadata }) => ({
  kind: "message",
  messageId: id,
  role,
  parts: parts.map(makePart),
  ...present({ taskId, contextId, metadata }),
});

export const makePush = ({ id, url, token, scheme, credentials }) => ({
  id,
  url,
  token,
  authentication: scheme && { schemes: [scheme], credentials },
});

function readPart({ kind, text, data, file, metadata }) {
  const labels = present({ name: file?.name, mediaType: file?.mimeType, metadata });
  if (kind === "text") return { text, ...labels };
  if (kind === "data") return { data, ...labels };
  if (file.uri) return { url: file.uri, ...labels };
  return { hex: Buffer.from(file.bytes, "base64").toString("hex"), ...labels };
}

const readParts = (holder) => holder?.parts.map(readPart) ?? [];
const readStatus = ({ state, message }) => ({ state, says: readParts(message) });
const readArtifact = (artifact) => ({ id: artifact.artifactId, parts: readParts(artifact) });

const READERS = {
  message: (message) => ({
    kind: "message",
    id: message.messageId,
    role: message.role,
    parts: readParts(message),
    taskId: message.taskId || null,
    contextId: message.contextId || null,
    metadata: message.metadata ?? {},
  }),
  task: ({ id, contextId, status, artifacts = [], history = [] }) => ({
    kind: "task",
    id,
    contextId,
    ...readStatus(status),
    artifacts: artifacts.map(readArtifact),
    history: history.map(read),
  }),
  "status-update": ({ taskId, status, final }) => ({
    kind: "status",
    taskId,
    ...readStatus(status),
    final,
  }),
  "artifact-update": ({ taskId, artifact, append = false, lastChunk = false }) => ({
    kind: "artifact",
    taskId,
    artifact: readArtifact(artifact),
    append,
    last: lastChunk,
  }),
};

export const read = (object) => READERS[object.kind](object);

export function readPush({ taskId, pushNotificationConfig: { id, url, token, authentication } }) {
  const { schemes, credentials } = authentication ?? {};
  return present({ taskId, id, url, token, scheme: schemes?.join(), credentials });
}

export const readCard = (card) => ({
  name: card.name,
  skills: card.skills.map((skill) => skill.id),
  extensions: card.capabilities.extensions.map((extension) => extension.uri),
  interfaces: [
    { url: card.url, transport: card.preferredTransport },
    ...(card.additionalInterfaces ?? []),
  ].map(({ url, transport }) => ({ url, binding: transport, version: card.protocolVersion })),
});
