// The SDK is installed in the working directory, where imports from this folder do not look.
import { pathToFileURL } from "node:url";

export const { core, client, server, handlers, express } = await import(pathToFileURL("sdk.mjs"));

/** The `server` or `client` module for the installed SDK. */
export const installed = (module) =>
  import(`./${core.A2A_PROTOCOL_VERSION ? "js1" : "js3"}/${module}.mjs`);

export const present = (members) =>
  Object.fromEntries(
    Object.entries(members).filter(([, value]) => value && Object.keys(value).length),
  );
