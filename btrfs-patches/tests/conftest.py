"""The kernel's tests. They need no root. BACKLOG_KERNEL_TESTS=full runs them at full size."""

import platform

import pytest
from guest import Guest, build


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
