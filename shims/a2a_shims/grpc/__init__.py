"""The gRPC binding of both versions, towards callers and towards the agent."""

import os

# gRPC's core writes notices straight to standard error, among the JSON logs.
os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
