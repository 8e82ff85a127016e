// The driver's operations on the @a2a-js/sdk 0.3 client.
import { client as sdk, present } from "../installed.mjs";
import { makeMessage, makePush, read, readCard, readPush } from "./forms.mjs";

export function signal(error) {
  // In a JSON-RPC stream the typed error is the cause of a plain one.
  const { name, message } = error.cause ?? error;
  const code = message.match(/\(Code: (-\d+)\)/);
  return name === "Error" && code ? Number(code[1]) : name;
}

export const operations = (client, card) => ({
  card: async () => readCard(card),
  extended_card: async () => readCard(await client.getAgentCard()),

  async *send({ message, streaming, blocking, history, push, metadata, extensions }) {
    const configuration = {
      blocking,
      historyLength: history ?? undefined,
      pushNotificationConfig: push ? makePush(push) : undefined,
    };
    const request = { message: makeMessage(message), configuration, ...present({ metadata }) };
    const options = extensions && {
      serviceParameters: sdk.ServiceParameters.create(sdk.withA2AExtensions(...extensions)),
    };
    if (!streaming) yield read(await client.sendMessage(request, options));
    else for await (const event of client.sendMessageStream(request, options)) yield read(event);
  },

  async *subscribe({ task }) {
    for await (const event of client.resubscribeTask({ id: task })) yield read(event);
  },

  get: ({ task, history }) =>
    client.getTask({ id: task, historyLength: history ?? undefined }).then(read),
  cancel: ({ task }) => client.cancelTask({ id: task }).then(read),

  create_push: ({ task, push }) =>
    client
      .setTaskPushNotificationConfig({ taskId: task, pushNotificationConfig: makePush(push) })
      .then(readPush),
  get_push: ({ task, config }) =>
    client
      .getTaskPushNotificationConfig({ id: task, pushNotificationConfigId: config })
      .then(readPush),
  list_push: async ({ task }) =>
    (await client.listTaskPushNotificationConfig({ id: task })).map(readPush),
  delete_push: ({ task, config }) =>
    client.deleteTaskPushNotificationConfig({ id: task, pushNotificationConfigId: config }),
});
