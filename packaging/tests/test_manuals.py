"""The man pages, the command reference and the completions have all that --help has."""

import os
import pty
import re
import subprocess

import pytest
from harness import PROJECT, execute, refusal, run, terminal_output


def options_by_command(program):
    overview = run(program, "--help").stdout
    listing = re.split(r"(?:Subc|C)ommands:\n", overview)[1].split("\n\n")[0]
    return {
        name: re.findall(r"^  (--[\w-]+)", run(program, name, "--help").stdout, re.MULTILINE)
        for name in re.findall(r"^  (\w+)", listing, re.MULTILINE)
    }


@pytest.mark.parametrize("program", ["backref-query", "fsim"])
def test_the_man_page_has_every_command_and_option(prefix, program):
    page = execute(
        "groff", "-man", "-Tascii", "-P-cbou", "-ww", prefix / f"share/man/man1/{program}.1"
    )
    assert page.stderr == ""
    common, commands = page.stdout.split("\nCOMMANDS\n")
    sections = {text.split()[0]: text for text in re.split(r"^   (?=\w)", commands, flags=re.M)[1:]}
    wanted = options_by_command(program)
    assert list(sections) == list(wanted) and len(wanted) >= 3
    for name, options in wanted.items():
        assert set(options) <= set(re.findall(r"^ +(--[\w-]+)", common + sections[name], re.M))


def test_the_command_reference_has_every_command_and_option():
    folder = PROJECT / "docs/manual/commands"
    common = (folder / "README.md").read_text()
    pages = [re.split(r"^## (?=[a-z]+$)", p.read_text(), flags=re.M) for p in folder.glob("*.md")]
    rest = [section for page in pages for section in page[1:]]
    sections = {text.split()[0]: text for text in rest}
    for name, options in options_by_command("backref-query").items():
        assert set(options) <= set(re.findall(r"--[\w-]+", common + sections[name])), name


def test_generate_names_its_kinds():
    assert "man|bash|zsh, not 'fish'" in refusal("backref-query", "--generate", "fish")
    assert "man|bash|zsh, not ''" in refusal("fsim", "--generate")


# What is typed before a tab, and the line after it.
COMPLETIONS = {
    "backref-query ow": "backref-query owners",
    "backref-query --vers": "backref-query --version",
    "backref-query --format csv shr": "backref-query --format csv shrink",
    "backref-query owners vol": "backref-query owners volume.img",
    "backref-query owners x --who": "backref-query owners x --whole-extent",
    "backref-query stats x --who": "backref-query stats x --who",
    "backref-query owners x --format cs": "backref-query owners x --format csv",
    "backref-query defrag x --policy=fa": "backref-query defrag x --policy=favour-named",
    "backref-query damage x --ddrescue vol": "backref-query damage x --ddrescue volume.img",
    "backref-query reclaim x --need vol": "backref-query reclaim x --need vol",
    "backref-query index x --db ind": "backref-query index x --db indexes",
    "fsim run --preset he": "fsim run --preset heavy-sharing",
}


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_a_tab_completes(prefix, tmp_path, name):
    (tmp_path / "volume.img").touch()
    (tmp_path / "index.txt").touch()
    (tmp_path / "indexes").mkdir()
    (tmp_path / ".bashrc").write_text(
        f"for each in {prefix}/share/bash-completion/completions/*; do . $each; done; PS1='ready> '"
    )
    (tmp_path / ".zshrc").write_text(
        f"fpath+=({prefix}/share/zsh/site-functions); autoload compinit; compinit -D -u\n"
        "bindkey -e; PS1='ready> '"
    )
    keys = [f"{typed}\t\x01echo >>lines \n" for typed in COMPLETIONS] + ["exit\n"]
    screen, terminal = pty.openpty()
    command = ["setsid", "--ctty", "--wait", name, "-i"] + ["-d"] * (name == "zsh")
    settings = {"HOME": str(tmp_path), "PATH": os.environ["PATH"], "TERM": "xterm"}
    settings["INPUTRC"] = os.devnull
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    with (
        subprocess.Popen(command, cwd=tmp_path, env=settings, **streams) as process,
        open(screen, "r+b", 0) as tty,
    ):
        os.close(terminal)
        shown = b""
        for block in terminal_output(process, tty):
            shown += block
            # Each shell turns bracketed paste on when its line editor is ready for a line.
            if b"\x1b[?2004h" in shown and keys:
                shown = b""
                tty.write(keys.pop(0).encode())
    lines = [line.rstrip("/") for line in (tmp_path / "lines").read_text().splitlines()]
    assert lines == list(COMPLETIONS.values())
