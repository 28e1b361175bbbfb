"""The kernel's tests. They need no root. BACKLOG_KERNEL_TESTS=full runs them at full size."""

import platform

import pytest
from guest import FULL, Guest, build


def pytest_collection_modifyitems(config, items):
    """Building the kernel for QEMU takes longer than all of CI's other kernel work."""
    slow = [] if FULL else [item for item in items if "qemu" in getattr(item, "fixturenames", ())]
    config.hook.pytest_deselected(items=slow)
    items[:] = [item for item in items if item not in slow]


@pytest.fixture(scope="session")
def um():
    """Built before the private cache of any one test is in place, so that later runs reuse it."""
    if platform.machine() != "x86_64":
        pytest.skip("User-Mode Linux needs an x86-64 host")
    return build("um")


@pytest.fixture(scope="session")
def qemu():
    return build("qemu")


@pytest.fixture
def guest(um, tmp_path):
    return Guest.on_new_volume(um, tmp_path)
