"""What a programmer or an administrator gets from installing."""

import os
import re
import shlex
import shutil

import pytest
from harness import PROJECT, execute, shell

REPORT = "13631488"
FIRST_RELEASE = "0bd2fd0"


@pytest.fixture
def libdir(prefix):
    (library,) = prefix.glob("lib*/**/libbacklog.so")
    return library.parent


def check_host(program, tmp_path):
    assert "blocks 200+2 of inode 2: head" in shell(program, tmp_path / "index")


def check_owners(program, sample_image):
    assert "documents/report.pdf in 4 subvolumes" in shell(program, sample_image, REPORT)


@pytest.mark.parametrize(
    ("name", "headers"),
    [("backlog", ["backlog.h"]), ("backlog-btrfs", ["btrfs.h", "btrfs_damage.h", "commands.h"])],
)
def test_a_library_exports_its_headers_and_nothing_else(prefix, libdir, name, headers):
    text = "".join((prefix / "include/backlog" / header).read_text() for header in headers)
    declared = re.findall(r"^BACKLOG_API [^(]*?(\w+)\(", text, re.MULTILINE)
    library = libdir / f"lib{name}.so"
    assert f"soname: [lib{name}.so.1]" in shell("readelf", "--dynamic", library)
    symbols = map(str.split, shell("nm", "--dynamic", "--defined-only", library).splitlines())
    exported = {symbol for _, kind, symbol in symbols if kind != "A"}  # A is a version's name.
    assert exported == {f"{function}@@BACKLOG_1" for function in declared}


def test_the_index_needs_no_rocksdb(libdir):
    assert "rocksdb" not in shell("ldd", libdir / "libbacklog.so")


def test_each_header_stands_alone_in_plain_c(prefix):
    headers = sorted((prefix / "include/backlog").glob("*.h"))
    assert len(headers) == len(list(PROJECT.glob("backlog/include/backlog/*.h")))
    strict = ["-std=c99", "-pedantic-errors", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    shell("gcc", *strict, f"-I{prefix}/include", *headers)


def test_the_examples_build_with_find_package(prefix, sample_image, tmp_path):
    source = shutil.copytree(prefix / "share/doc/backlog/examples", tmp_path / "examples")
    build = tmp_path / "build"
    shell("cmake", "-GNinja", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    shell("cmake", "--build", build)
    assert str(prefix) in shell("ldd", build / "example-owners")
    check_host(build / "example-host", tmp_path)
    check_owners(build / "example-owners", sample_image)
    assert "home/machines/disk.img" in shell(build / "example-largest", sample_image)


def test_the_examples_of_the_first_release_run_on_these_libraries(libdir, sample_image, tmp_path):
    old = ["git", "-C", PROJECT, "archive", "-o", tmp_path / "old.tar", FIRST_RELEASE]
    if execute(*old, "examples", "backlog/include", ok=None).status != 0:
        pytest.skip("this copy of the project lacks its history")
    shell("tar", "-C", tmp_path, "-xf", tmp_path / "old.tar")
    flags = [f"-I{tmp_path}/backlog/include", f"-L{libdir}", "-lbacklog-btrfs", "-lbacklog"]
    for name in ("host", "owners"):
        source = tmp_path / f"examples/{name}.c"
        shell("gcc", source, *flags, f"-Wl,-rpath,{libdir}", "-o", tmp_path / name)
        assert str(libdir) in shell("ldd", tmp_path / name)
    check_host(tmp_path / "host", tmp_path)
    check_owners(tmp_path / "owners", sample_image)


def test_the_examples_build_with_pkg_config(prefix, libdir, sample_image, tmp_path, monkeypatch):
    monkeypatch.setenv("PKG_CONFIG_LIBDIR", str(libdir / "pkgconfig"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(libdir))
    for example, package in (("host", "backlog"), ("owners", "backlog-btrfs")):
        flags = shlex.split(shell("pkg-config", "--cflags", "--libs", package))
        source = prefix / f"share/doc/backlog/examples/{example}.c"
        shell("gcc", source, *flags, "-o", tmp_path / example)
    check_host(tmp_path / "host", tmp_path)
    check_owners(tmp_path / "owners", sample_image)


def test_the_host_builds_through_fetch_content_without_rocksdb(origin, tmp_path):
    host = tmp_path / "host"
    host.mkdir()
    shutil.copy(PROJECT / "examples/host.c", host)
    page = (PROJECT / "docs/manual/embedding.md").read_text()
    (recipe,) = re.findall(r"```cmake\n([^`]*FetchContent[^`]*)```", page)
    (host / "CMakeLists.txt").write_text(recipe.replace("URL", f"file://{origin}"))
    build = tmp_path / "build"
    shell("cmake", "-GNinja", "-S", host, "-B", build, "-DCMAKE_DISABLE_FIND_PACKAGE_RocksDB=ON")
    shell("cmake", "--build", build, "--parallel", os.cpu_count())
    assert "rocksdb" not in (build / "build.ninja").read_text().replace(str(tmp_path), "")
    check_host(build / "host", tmp_path)


def test_the_timer_is_valid_and_its_command_runs(prefix, sample_image, tmp_path):
    units = shutil.copytree(prefix / "lib/systemd/system", tmp_path / "units")
    service = units / "backlog-index@.service"
    text = service.read_text()
    assert "\nCPUSchedulingPolicy=idle\n" in text and "\nIOSchedulingClass=idle\n" in text
    # systemd looks for the program under /usr and /usr/local alone.
    service.write_text(text.replace("ExecStart=", f"ExecStart={prefix}/bin/"))
    instances = [f"{units}/backlog-index@home.{kind}" for kind in ("service", "timer")]
    assert "backlog" not in execute("systemd-analyze", "verify", "--man=no", *instances).stderr
    (command,) = re.findall(r"^ExecStart=(.*)", service.read_text(), re.MULTILINE)
    assert "subvolumes" in shell(
        *(word.replace("%f", str(sample_image)) for word in command.split())
    )


def type_in_section(heading, folder):
    """Runs the commands of one section of install.md, turned to write only under `folder`."""
    stand_ins = {
        "scripts/make-packages": f"scripts/make-packages {folder}",
        "sudo apt install ./build/packages": f"apt-get install --simulate {folder}",
        "cmake --preset release": f"cmake --preset release -B {folder}/configured",
        "sudo cmake --install": f"DESTDIR={folder} cmake --install",
        "sudo ldconfig": f"ldconfig -N -n {folder}/usr/local/lib",
        "sudo systemctl enable --now": f"systemctl --root={folder} enable",
    }
    section = (PROJECT / "docs/manual/install.md").read_text().split(f"\n## {heading}\n")[1]
    (script,) = re.findall(r"^```sh\n(.*?)^```", section.split("\n## ")[0], re.M | re.S)
    for typed, stand_in in stand_ins.items():
        script = script.replace(typed, stand_in)
    assert "sudo" not in script, "this would change the host"
    return execute("bash", "-ec", f"cd {shlex.quote(str(PROJECT))}\n{script}")


@pytest.mark.usefixtures("installable")
def test_the_commands_for_cmake_and_the_timer(tmp_path):
    """The build that is installed is the suite's own: only configuring is done afresh."""
    assert "were not used" not in type_in_section("With CMake", tmp_path).stderr
    assert (tmp_path / "usr/local/bin/backref-query").exists()
    type_in_section("Keeping an index fresh", tmp_path)
    assert (
        tmp_path / "etc/systemd/system/timers.target.wants/backlog-index@home.timer"
    ).is_symlink()


def test_the_packages_hold_all_that_is_installed(prefix, sample_image, tmp_path):
    type_in_section("As Debian packages", tmp_path)
    packages = sorted(tmp_path.glob("*.deb"))
    names = {shell("dpkg-deb", "--field", package, "Package").strip() for package in packages}
    libraries = {"libbacklog1", "libbacklog-btrfs1", "libbacklog-dev"}
    assert names == {"backlog-tools", "python3-backlog", *libraries}
    root = tmp_path / "root"
    for package in packages:
        shell("dpkg-deb", "--extract", package, root)
    packed = {path.name.removesuffix(".gz") for path in root.rglob("*")}
    assert {path.name for path in prefix.rglob("*") if not path.is_dir()} <= packed
    assert "report.pdf" in shell(root / "usr/bin/backref-query", "owners", sample_image, REPORT)
    with_package = ["env", f"PYTHONPATH={root}/usr/lib/python3/dist-packages", "/usr/bin/python3"]
    example = root / "usr/share/doc/backlog/examples/directory_growth.py"
    assert ",./machines," in shell(*with_package, example, sample_image, "home")
    assert "librocksdb" in shell("dpkg-deb", "--field", packages[-1], "Depends")
    notices = (root / "usr/share/doc/backlog-tools/copyright").read_text()
    assert "MIT License" in notices and "Upstream-Name: RocksDB" in notices


def test_the_manual_makes_the_timer_write_metrics(prefix, sample_image, tmp_path):
    page = (PROJECT / "docs/manual/monitoring.md").read_text()
    (addition,) = re.findall(r"^```ini\n(.*?)^```", page, re.M | re.S)
    service = shutil.copy(prefix / "lib/systemd/system/backlog-index@.service", tmp_path)
    with open(service, "r+") as file:
        text = file.read().replace("ExecStart=", f"ExecStart={prefix}/bin/")
        file.seek(0)
        file.write(text + addition)
    instance = tmp_path / "backlog-index@home.service"
    assert "backlog" not in execute("systemd-analyze", "verify", "--man=no", instance).stderr
    command = addition.partition("ExecStartPost=")[2].replace("$$", "$").replace("%i", "home")
    in_folder = ["env", "--chdir", tmp_path, f"PATH={prefix}/bin:/usr/bin:/bin"]
    shell(*in_folder, *shlex.split(command.replace("%f", str(sample_image))))
    execute(*in_folder, *shlex.split(command.replace("%f", "absent")), ok=(2,))
    written = set(re.findall(r"^backlog_\w+", (tmp_path / "backlog-home.prom").read_text(), re.M))
    assert written == set(re.findall(r"backlog_(?!path)\w+", page))
