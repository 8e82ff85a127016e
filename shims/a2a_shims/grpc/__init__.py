"""The gRPC binding of both versions, towards callers and towards the agent."""

import importlib
import os

# gRPC's core writes notices straight to standard error, among the JSON logs.
os.environ.setdefault("GRPC_VERBOSITY", "ERROR")

try:
    importlib.import_module("grpc")
    importlib.import_module("a2a.compat.v0_3.a2a_v0_3_pb2")
except ImportError as error:
    raise ImportError(
        f"gRPC needs grpcio and a2a-sdk 1.x ({error}). "
        "Install them with: pip install 'a2a-migrate[grpc]'"
    ) from None
