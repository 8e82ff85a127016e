// The driver's operations on the @a2a-js/sdk 1.x client, with its 0.3 layer off.
import { client as sdk, core } from "../installed.mjs";
import * as forms from "./forms.mjs";

// In a JSON-RPC stream the typed error is the cause of a plain one.
export const signal = (error) => (error.cause ?? error).name;

export const operations = (client, card) => ({
  card: async () => forms.readCard(card),
  extended_card: async () => forms.readCard(await client.getAgentCard()),

  async *send({ message, streaming, blocking, history, push, metadata, extensions }) {
    const request = core.SendMessageRequest.fromJSON({
      message: forms.messageJson(message),
      configuration: {
        returnImmediately: !blocking,
        historyLength: history,
        taskPushNotificationConfig: push && forms.pushJson(push),
      },
      metadata,
    });
    const options = extensions && {
      serviceParameters: sdk.ServiceParameters.create(sdk.withA2AExtensions(...extensions)),
    };
    if (streaming) {
      for await (const event of client.sendMessageStream(request, options)) {
        yield forms.readEvent(event);
      }
    } else {
      const result = await client.sendMessage(request, options);
      yield "messageId" in result ? forms.readMessage(result) : forms.readTask(result);
    }
  },

  async *subscribe({ task }) {
    const request = core.SubscribeToTaskRequest.fromJSON({ id: task });
    for await (const event of client.resubscribeTask(request)) yield forms.readEvent(event);
  },

  get: ({ task, history }) =>
    client
      .getTask(core.GetTaskRequest.fromJSON({ id: task, historyLength: history }))
      .then(forms.readTask),
  cancel: ({ task }) =>
    client.cancelTask(core.CancelTaskRequest.fromJSON({ id: task })).then(forms.readTask),

  async list_tasks({ context, state, size, page, artifacts, history }) {
    const request = core.ListTasksRequest.fromJSON({
      contextId: context,
      status: state && forms.stateName(state),
      pageSize: size,
      pageToken: page,
      includeArtifacts: artifacts,
      historyLength: history,
    });
    const { tasks, nextPageToken, totalSize } = await client.listTasks(request);
    return { tasks: tasks.map(forms.readTask), next: nextPageToken, total: totalSize };
  },

  async create_push({ task, push }) {
    const config = core.TaskPushNotificationConfig.fromJSON(
      forms.pushJson({ ...push, taskId: task }),
    );
    return forms.readPush(await client.createTaskPushNotificationConfig(config));
  },
  get_push: ({ task, config }) =>
    client.getTaskPushNotificationConfig({ taskId: task, id: config }).then(forms.readPush),
  async list_push({ task }) {
    const request = core.ListTaskPushNotificationConfigsRequest.fromJSON({ taskId: task });
    return (await client.listTaskPushNotificationConfig(request)).configs.map(forms.readPush);
  },
  delete_push: ({ task, config }) =>
    client.deleteTaskPushNotificationConfig({ taskId: task, id: config }),
});
