"""btrfs-patches/run and apply, as a user calls them."""

from guest import PATCHES
from harness import execute


def test_the_command_keeps_its_arguments_streams_and_status(guest, tmp_path):
    (tmp_path / "host file").write_text("from the host")
    script = """cat "$1"; printf '[%s]' "${@:2}"; echo oops >&2; echo hi >/tmp/lost
        grep -q ' /mnt btrfs .*,backlog' /proc/mounts && ! touch "$1" 2>/dev/null && exit 42"""
    arguments = (tmp_path / "host file", "", "a 'b'\n$c")
    result = guest.run("bash", "-c", script, "bash", *arguments, ok=(42,))
    assert (result.stdout, result.stderr) == ("from the host[][a 'b'\n$c]", "oops\n")


def test_an_image_that_does_not_mount(guest):
    guest.images[0].write_bytes(bytes(1 << 20))
    assert "mount" in guest.run("true", ok=(2,)).stderr


def test_bad_arguments(tmp_path):
    for arguments, message in [
        ([], "name an image and a command"),
        ([tmp_path / "absent.img", "true"], "absent.img is not a writable file"),
        (["--quick", "a", "b"], "there is no option --quick"),
    ]:
        assert message in execute(PATCHES / "run", *arguments, ok=(2,)).stderr


def test_apply_leaves_a_tree_alone_unless_all_of_it_fits(um, tmp_path):
    tree = tmp_path / "linux"
    execute("cp", "-r", um.parents[1] / "pristine", tree)
    (tree / "fs/btrfs/super.c").write_text("something else\n")
    before = execute("ls", "-lR", "--full-time", tree).stdout
    assert "does not fit" in execute(PATCHES / "apply", tree, ok=(2,)).stderr
    assert execute("ls", "-lR", "--full-time", tree).stdout == before
