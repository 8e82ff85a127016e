// @a2a-js/sdk 1.x objects to and from the neutral form.
import { core, present } from "../installed.mjs";

export const stateName = (state) => `TASK_STATE_${state.toUpperCase().replace("-", "_")}`;

/** A part as ProtoJSON, which the SDK's `fromJSON` turns into its own form. */
export const partJson = ({ hex, name, ...members }) => ({
  ...members,
  raw: hex && Buffer.from(hex, "hex").toString("base64"),
  filename: name,
});

export const messageJson = ({ id, role, parts, ...members }) => ({
  ...members,
  messageId: id,
  role: `ROLE_${role.toUpperCase()}`,
  parts: parts.map(partJson),
});

export const pushJson = ({ scheme, credentials, ...members }) => ({
  ...members,
  authentication: scheme && { scheme, credentials },
});

function readPart({ content: { $case, value }, filename, mediaType, metadata }) {
  const content =
    $case === "raw" ? { hex: Buffer.from(value).toString("hex") } : { [$case]: value };
  return { ...content, ...present({ name: filename, mediaType, metadata }) };
}

const readParts = (holder) => holder?.parts.map(readPart) ?? [];
const readArtifact = (artifact) => ({ id: artifact.artifactId, parts: readParts(artifact) });
const readStatus = ({ state, message }) => ({
  state: core.taskStateToJSON(state).replace("TASK_STATE_", "").toLowerCase().replace("_", "-"),
  says: readParts(message),
});

export const readMessage = (message) => ({
  kind: "message",
  id: message.messageId,
  role: core.roleToJSON(message.role).replace("ROLE_", "").toLowerCase(),
  parts: readParts(message),
  taskId: message.taskId || null,
  contextId: message.contextId || null,
  metadata: message.metadata ?? {},
});

export const readTask = ({ id, contextId, status, artifacts, history }) => ({
  kind: "task",
  id,
  contextId,
  ...readStatus(status),
  artifacts: artifacts.map(readArtifact),
  history: history.map(readMessage),
});

const READERS = {
  message: readMessage,
  task: readTask,
  statusUpdate: ({ taskId, status }) => ({ kind: "status", taskId, ...readStatus(status) }),
  artifactUpdate: ({ taskId, artifact, append, lastChunk }) => ({
    kind: "artifact",
    taskId,
    artifact: readArtifact(artifact),
    append,
    last: lastChunk,
  }),
};

export const readEvent = ({ payload }) => READERS[payload.$case](payload.value);

export const readPush = ({ taskId, id, url, token, authentication }) =>
  present({ taskId, id, url, token, ...authentication });

export const readCard = (card) => ({
  name: card.name,
  skills: card.skills.map((skill) => skill.id),
  extensions: card.capabilities.extensions.map((extension) => extension.uri),
  interfaces: card.supportedInterfaces.map(({ url, protocolBinding, protocolVersion }) => ({
    url,
    binding: protocolBinding,
    version: protocolVersion,
  })),
});
