# SPDX-License-Identifier: GPL-2.0-only
"""perfgroup stat round a command: signals, the terminal, descendants, descriptors and -o."""
import contextlib
import fcntl
import os
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path

from harness import OUT, TROUBLE, Case
from rawfile import stream

STAT = [str(OUT / "perfgroup"), "stat", "-e", "cs"]

# Logs the signals that it gets, and ends when there is a file "done".
LISTENER = [sys.executable, "-c", """
import os, select, signal
# Not sigtimedwait(): stopped for longer than its time-out, Python's makes up a signal.
numbers, wakeup = os.pipe2(os.O_NONBLOCK)
signal.set_wakeup_fd(wakeup)
for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTERM, signal.SIGUSR1:
    signal.signal(number, lambda *_: None)
with open("seen", "w", buffering=1) as seen:
    print(os.getpid(), file=open("pid", "w"), flush=True)
    while os.path.exists("pid") and not os.path.exists("done"):
        if select.select([numbers], [], [], 0.02)[0]:
            print(*os.read(numbers, 1), file=seen)
"""]
SLEEPER = ["sh", "-c", "echo $$ >pid; exec sleep 60"]


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return "Z"


class Wrapper(Case):
    def setUp(self):
        super().setUp()
        self.env.update(FAKE_DEVICE="working", PATH=os.environ["PATH"])

    def start(self, *args, prepare=None, before=STAT, **streams):
        """In a session of its own, with the signals of an interactive shell's job."""
        def begin():
            for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
                signal.signal(number, signal.SIG_DFL)
            if prepare:
                prepare()

        def end():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)
            job.wait()
        for name in "pid", "done", "seen":
            (self.dir / name).unlink(missing_ok=True)
        with open(self.dir / "err", "w") as err:
            job = subprocess.Popen([*before, *args], env=self.env, cwd=self.dir, preexec_fn=begin,
                                   start_new_session=True,
                                   **{"stdin": subprocess.DEVNULL, "stderr": err, **streams})
        self.addCleanup(end)
        return job

    def on_terminal(self, *args, prepare=lambda: None, **more):
        def begin():
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
            prepare()
        master, slave = os.openpty()
        self.keyboard = open(master, "wb", buffering=0)
        self.addCleanup(self.keyboard.close)
        job = self.start(*args, prepare=begin, stdin=slave, **more)
        os.close(slave)
        return job

    def text(self, name):
        return (self.dir / name).read_text() if (self.dir / name).exists() else ""

    def until(self, condition):
        deadline = time.monotonic() + 20
        while not condition():
            self.assertLess(time.monotonic(), deadline, self.text("err"))
            time.sleep(0.01)

    def pid(self, name="pid"):
        self.until(lambda: self.text(name).endswith("\n"))
        return int(self.text(name))

    def ends(self, job, status):
        self.assertEqual(job.wait(20), status, self.text("err"))
        return self.text("err")

    def heard(self, job, *numbers):
        """Lets the listener end, after time enough for a signal too many."""
        self.until(lambda: len(self.text("seen").split()) >= len(numbers))
        time.sleep(0.3)
        (self.dir / "done").touch()
        notes = self.ends(job, 0)
        self.assertEqual(list(map(int, self.text("seen").split())), list(numbers))
        return notes

    def full_pipe(self):
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
        return reader, writer

    def test_a_key_reaches_the_command_once(self):
        for key, number in (b"\x03", signal.SIGINT), (b"\x1c", signal.SIGQUIT):
            job = self.on_terminal("--", *LISTENER)
            self.pid()
            # Held back, so that a second signal cannot merge with the first.
            job.send_signal(signal.SIGSTOP)
            self.until(lambda: state(job.pid) == "T")
            self.keyboard.write(key)
            self.until(lambda: self.text("seen"))
            job.send_signal(signal.SIGCONT)
            self.assertNotIn("left out", self.heard(job, number))

    def test_ctrl_c_reaches_a_command_that_has_left_the_group(self):
        job = self.on_terminal("--", "setsid", *LISTENER)
        self.pid()
        self.keyboard.write(b"\x03")
        self.heard(job, signal.SIGINT)

    def test_ctrl_c_is_not_for_a_background_job(self):
        job = self.on_terminal("--", *SLEEPER,
                               prepare=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN))
        self.pid()
        self.keyboard.write(b"\x03")
        self.assertRaises(subprocess.TimeoutExpired, job.wait, 0.5)
        job.send_signal(signal.SIGINT)
        self.ends(job, 128 + signal.SIGTERM)

    def test_ctrl_c_ends_a_shell_loop_and_repeats(self):
        job = self.on_terminal(*STAT, "-r", "3", "--", *SLEEPER,
                               before=["bash", "-c", 'for i in 1 2; do "$@"; done', "bash"])
        self.pid()
        self.keyboard.write(b"\x03")
        self.assertIn("stopped in run 1", self.ends(job, -signal.SIGINT))

    def test_ctrl_z_stops_both_and_fg_continues_them(self):
        job = self.on_terminal(*STAT, "--", *LISTENER, before=[
            "bash", "-c", 'exec 2>&0; set -m; "$@"; echo $? >stopped; read; fg >&2', "bash"])
        command = self.pid()
        self.keyboard.write(b"\x1a")
        self.assertEqual(self.pid("stopped"), 128 + signal.SIGTSTP)
        self.until(lambda: state(command) == "T")
        self.keyboard.write(b"\n")
        self.until(lambda: state(command) != "T")
        self.heard(job)

    def test_a_hang_up_is_passed_on_by_the_leader(self):
        job = self.on_terminal("--", *LISTENER)
        self.pid()
        self.keyboard.close()
        self.heard(job, signal.SIGHUP)

    def test_a_signal_to_perfgroup_alone_is_passed_on(self):
        for name in "INT", "QUIT", "HUP", "TERM", "USR1":
            job = self.start("--", *LISTENER)
            self.pid()
            job.send_signal(signal.Signals["SIG" + name])
            notes = self.heard(job, signal.Signals["SIG" + name])
            self.assertEqual("after it is left out" in notes, name != "USR1", name)

    def test_a_stopped_command_is_ended_too(self):
        job = self.start("--", *SLEEPER)
        os.kill(self.pid(), signal.SIGSTOP)
        self.until(lambda: state(self.pid()) == "T")
        job.terminate()
        self.ends(job, 128 + signal.SIGTERM)

    def test_the_time_out_holds_after_a_signal(self):
        job = self.start("--timeout", "2s", "--", "sh", "-c", "trap '' HUP; " + SLEEPER[2])
        self.pid()
        job.send_signal(signal.SIGHUP)
        self.ends(job, 124)

    def test_signals_and_descriptors_are_inherited_unchanged(self):
        def odd():
            for number in signal.SIGCHLD, signal.SIGHUP, signal.SIGURG:
                signal.signal(number, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2, signal.SIGURG])
            os.close(0)

        def view(before, command, prepare):
            job = self.start(*command, before=before, prepare=prepare, stdout=subprocess.PIPE,
                             stderr=subprocess.PIPE)
            return job.communicate(timeout=20)[0]
        for command in ["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]:
            for prepare in None, odd:
                plain = view([], command, prepare)
                self.assertTrue(plain)
                self.assertEqual(view(STAT + ["-o", "out", "--"], command, prepare), plain)
                self.assertEqual(view(STAT + ["-x,", "-r", "2", "--"], command, prepare), 2 * plain)

    def test_a_crash_is_named(self):
        job = self.start("--", "sh", "-c", "ulimit -c 0; kill -SEGV $$")
        self.assertIn("sh was ended by signal 11: Segmentation fault", self.ends(job, 139))
        self.assertNotIn("signal", self.ends(self.start("--", "sh", "-c", "exit 139"), 139))

    def test_a_time_out_ends_the_descendants(self):
        job = self.start("--timeout", "1s", "--", "sh", "-c", """
            sleep 60 & echo $! >child
            (setsid sleep 60 & echo $! >orphan)
            (trap '' TERM; exec sleep 60) & echo $! >stubborn
            wait""")
        self.assertNotIn("still running", self.ends(job, 124))
        for name in "child", "orphan", "stubborn":
            self.assertEqual(state(self.pid(name)), "Z", name)

    def test_a_time_out_misses_no_child_that_is_being_forked(self):
        job = self.start("--timeout", "200", "--", "sh", "-c",
                         "for i in $(seq 500); do sleep 60 & done; wait",
                         before=["sh", "-c", 'sleep 60 >&- & exec "$@"', "sh", *STAT],
                         stdout=subprocess.PIPE)
        # The pipe ends only when all that hold it have.
        job.communicate(timeout=20)
        self.assertNotIn("still running", self.ends(job, 124))

    def test_inherited_children_are_not_the_commands(self):
        shell = ["sh", "-c", 'sleep 60 & echo $! >other; exec "$@"', "sh", *STAT]
        job = self.start("--timeout", "1s", "--", "sh", "-c", "sleep 60 & echo $! >child; wait",
                         before=shell)
        self.assertNotIn("still running", self.ends(job, 124))
        self.assertEqual(state(self.pid("child")), "Z")
        self.assertEqual(state(self.pid("other")), "S")

    def test_descendants_that_outlive_the_command_are_said_to_be_left_out(self):
        job = self.start("--", "sh", "-c", "sleep 60 & echo $! >child")
        self.assertIn("still running", self.ends(job, 0))
        self.assertNotEqual(state(self.pid("child")), "Z")
        job = self.start("--", "sh", "-c", "(true &); sleep 0.5")
        self.assertNotIn("still running", self.ends(job, 0))

    def test_a_blocked_output_holds_up_no_signal(self):
        job = self.start("--format", "csv", "-o", "-", "--", *SLEEPER, stdout=self.full_pipe()[1])
        command = self.pid()
        job.terminate()
        self.assertIn("stopped reading", self.ends(job, TROUBLE))
        self.assertEqual(state(command), "Z")

    def test_a_blocked_standard_error_holds_up_no_signal(self):
        job = self.start("--format", "csv", "--", *SLEEPER, stderr=self.full_pipe()[1])
        self.pid()
        job.terminate()
        self.ends(job, TROUBLE)

    def test_a_reader_that_comes_back_after_the_time_out_gets_everything(self):
        reader, writer = self.full_pipe()
        job = self.start("--format", "csv", "-o", "-", "--timeout", "500", "--", *SLEEPER,
                         stdout=writer)
        self.until(lambda: state(self.pid()) == "Z")
        os.read(reader, 1 << 20)
        self.ends(job, 124)
        self.assertEqual(os.read(reader, 8), b"time_ns,")

    def test_a_fifo_without_a_reader(self):
        os.mkfifo(self.dir / "fifo")
        job = self.start("-o", "fifo", "--timeout", "100", "--", "touch", "ran")
        self.assertIn("nobody has opened it", self.ends(job, TROUBLE))
        self.assertFalse((self.dir / "ran").exists())

    def test_a_run_without_counts_leaves_the_file(self):
        (self.dir / "link").symlink_to("file")
        for form in "csv", "prometheus", "raw":
            for path in "file", "link":
                for status, *args in (127, "--", "no-such-program"), (TROUBLE, "-D", "9s", "true"):
                    (self.dir / "file").write_text("precious")
                    self.ends(self.start("--format", form, "-o", path, *args), status)
                    self.assertEqual(self.text("file"), "precious", (form, path, args))
        (self.dir / "file").write_text("precious" * 1000)
        self.ends(self.start("--format", "csv", "-o", "link", "--", "true"), 0)
        self.assertRegex(self.text("file"), r"\Atime_ns,.*\n\Z")
        self.assertIn("Is a directory", self.ends(self.start("-o", ".", "--", "true"), TROUBLE))

    def test_the_commands_input_is_not_overwritten(self):
        (self.dir / "file").write_text("precious")
        with open(self.dir / "file") as file:
            job = self.start("-o", "file", "--", "cat", stdin=file)
        self.assertIn("overwrite", self.ends(job, TROUBLE))
        self.assertEqual(self.text("file"), "precious")

    def test_a_descriptor_is_written_where_it_stands(self):
        for path in "/dev/stdout", "/dev/fd/{}":
            (self.dir / "log").write_text("precious\n")
            with open(self.dir / "log", "a") as log:
                streams = {"pass_fds": [log.fileno()]} if "{" in path else {"stdout": log}
                self.ends(self.start("--format", "csv", "-o", path.format(log.fileno()), "--",
                                     "true", **streams), 0)
            self.assertRegex(self.text("log"), r"\Aprecious\ntime_ns,")

    def test_a_replaced_file_keeps_its_rights_and_links(self):
        file = self.dir / "file"
        file.write_text("old")
        file.chmod(0o640)
        group = 12345 if os.getuid() == 0 else max(os.getgroups(), default=os.getgid())
        os.chown(file, -1, group)
        (self.dir / "link").symlink_to("file")
        for path in "file", "link":
            before = file.stat().st_ino
            self.report(stream("a", [5]), "--format", "prometheus", "-o", path)
            after = file.stat()
            self.assertNotEqual(after.st_ino, before)
            self.assertEqual((after.st_mode & 0o777, after.st_gid, self.notes), (0o640, group, ""))
        self.assertTrue((self.dir / "link").is_symlink())
        os.link(file, self.dir / "twin")
        self.report(stream("a", [5]), "--format", "prometheus", "-o", "file")
        self.assertIn("hard links", self.notes)
