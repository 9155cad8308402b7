import os

import pytest

import runpen

# The frameworks must not call home.
os.environ.update(
    HF_HUB_OFFLINE="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    LANGSMITH_TRACING="false",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    RAY_USAGE_STATS_ENABLED="0",
    # Ray then listens on loopback alone, and does not look for this machine's address.
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
)


@pytest.fixture
def workspace():
    with runpen.Workspace() as workspace:
        yield workspace
