"""Agents and clients on the unmodified SDKs. They run in the SDKs' own environments.

Each SDK has a folder with a `server`, a `client`, and `forms` that map its objects to and from
the neutral form below. None of them uses the translator, which is what they are there to judge.

    part      {text | hex | url | data, name, mediaType, metadata}    hex: an inline file's bytes
    message   {kind, id, role, parts, taskId, contextId, metadata}
    task      {kind, id, contextId, state, says, artifacts, history}  says: the status's parts
    status    {kind, taskId, state, says, final}                      final: 0.3 only
    artifact  {kind, taskId, artifact: {id, parts}, append, last}
    push      {taskId, id, url, token, scheme, credentials}
    card      {name, skills, extensions, interfaces: [{url, binding, version}]}

States and roles are spelled as in 0.3. Parts and push configs omit what they do not have.
"""

import importlib
import importlib.metadata


def installed(module):
    """The `server` or `client` module for the a2a-sdk in this environment."""
    folder = "py3" if importlib.metadata.version("a2a-sdk").startswith("0.") else "py1"
    return importlib.import_module(f"{__name__}.{folder}.{module}")


def present(**members):
    return {name: value for name, value in members.items() if value}
