"""What a run shows on a terminal, as tmux renders it, and in a pipe."""

import re
import shlex
import shutil
import subprocess

import pytest
from runs import command, search_step, troubled, wait_until

HANGING = {"search": search_step(trainer=troubled("hang", epoch=2))}


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
@pytest.mark.parametrize(("no_color", "columns"), [("", 100), ("1", 100), ("", 40)])
def test_a_terminal_gets_one_display_that_leaves_no_trace(tmp_path, no_color, columns):
    def tmux(*words):
        server = ["tmux", "-u", "-f", "/dev/null", "-S", tmp_path / "tmux"]
        return subprocess.run([*server, *words], check=True, capture_output=True, text=True).stdout

    def screen(*flags):
        return tmux("capture-pane", "-p", "-J", "-S", "-", *flags)

    line = f"trap : INT; NO_COLOR={no_color} {shlex.join(map(str, command(tmp_path, HANGING)))}; sleep 60"
    tmux("new-session", "-d", "-x", str(columns), "-y", "12", "-c", tmp_path, "sh", "-c", line)
    try:
        wait_until(lambda: re.search(r"running: trial \d+ \(epoch 3/", screen()))
        wait_until(lambda: screen().count("search (1/1) ━") == 1)
        assert ("\x1b[" in screen("-e")) == (not no_color)
        tmux("send-keys", "C-c")
        wait_until(lambda: "--resume -t t" in screen())
        assert re.search(r"\nsearch +stopped", screen())
        assert "━" not in screen() and "running:" not in screen()
    finally:
        tmux("kill-server")


def test_a_pipe_gets_plain_lines(tmp_path):
    with subprocess.Popen(
        command(tmp_path, HANGING), cwd=tmp_path, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            line = next(line for line in process.stdout if "left" in line)
        finally:
            process.terminate()
    assert re.fullmatch(
        r"search: \d+% in .* left; \d+/\d+ epochs, \d+ trials, best accuracy \S+ \(trial \d+\)\n", line
    )
