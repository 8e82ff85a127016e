import contextlib

import pytest

from a2a_shims.sidecar.server import Worker
from a2a_shims.sidecar.settings import SidecarSettings

from .scripted import Caller, ScriptedAgent, serving


class Stage(contextlib.ExitStack):
    """Starts servers and callers, and stops them after the test."""

    def __init__(self, state_dir):
        super().__init__()
        self.state_dir = state_dir

    def serve(self, app, **options):
        return self.enter_context(serving(app, **options))

    def sidecar_app(self, upstream, **settings):
        return Worker(SidecarSettings(upstream=upstream, state_dir=self.state_dir, **settings))

    def sidecar(self, upstream, **settings):
        return self.serve(self.sidecar_app(upstream, **settings), lifespan="on")

    def caller(self, url, version, **options):
        return self.enter_context(Caller(url, version, **options))

    def pair(self, caller_version, agent_version, /, **settings):
        """A caller, and the scripted agent that it reaches through a sidecar."""
        agent = ScriptedAgent(agent_version)
        agent.url = self.serve(agent)
        return self.caller(self.sidecar(agent.url, **settings), caller_version), agent


@pytest.fixture
def stage(tmp_path):
    with Stage(tmp_path) as stage:
        yield stage
