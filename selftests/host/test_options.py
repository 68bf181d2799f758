# SPDX-License-Identifier: GPL-2.0-only
"""Errors in options and in configuration."""
import re
import shlex

from harness import Case


class Options(Case):
    def test_errors_name_their_cause(self):
        for line, phrase in {
            "stta": "unknown subcommand 'stta'", "stat --nope": "'--nope'", "stat -aZ": "'-Z'",
            "stat -e": "-e needs a value", "stat --together=1": "--together takes no value",
            "stat --t 1": "'--t'",
            "stat -I 1,5": "not '1,5'", "stat -I 1m": "1ms or 1min", "stat -I 9us": "10us",
            "stat -I 90000s": "86400s", "stat -I -1": "not '-1'", "stat -C 2-1": "not '2-1'",
            "stat -p 0": "whole number", "stat -p 1,": "whole number", "stat -p 1 -t 2": "-t",
            "stat -r 2147483648": "whole number", "stat -G a/../b": "'..'", "stat -G a,": "empty",
            "stat --filter x": "-e of its own", "stat -j -x,": "choose one", "stat -x .": "number",
            "stat --format xml": "unknown format 'xml'", "report": "missing",
            "report a b": "unexpected 'b'", "report f -p 1": "not for this subcommand",
            "report f --format raw -A": "cut only by", "events --encode": "missing",
        }.items():
            with self.subTest(line):
                self.refused(shlex.split(line), phrase)

    def test_help_lists_only_a_subcommands_options(self):
        text = self.call("help", "report")[0]
        self.assertIn("--metric", text)
        self.assertNotIn("--per-thread", text)

    def test_options_about_intervals_are_only_where_there_are_intervals(self):
        for option in "--interval-count=1", "--summary":
            name = option.split("=")[0]
            with self.subTest(name):
                for subcommand in "stat", "watch", "report":
                    self.assertIn(name, self.call("help", subcommand)[0])
                self.assertNotIn(name, self.call("help", "read")[0])
                self.refused(["read", "k", option], f"{name} is not for this subcommand")

    def test_usage_offers_options_only_if_there_are_some(self):
        for subcommand in re.findall(r"^  ([a-z]+) ", self.call("help")[0], re.M):
            with self.subTest(subcommand):
                text = self.call("help", subcommand)[0]
                self.assertEqual("[OPTIONS]" in text, "\n  -" in text)


class Configuration(Case):
    def fails(self, data, *phrases):
        (self.dir / "f").write_bytes(data)
        self.refused(["apply", "f"], *phrases)

    def test_errors_name_their_line(self):
        for line, phrase in {
            "b -e 'cs": "' is not closed", 'b -e "cs': '" is not closed', "b -e cs \\": "join it",
            "b -I soon": "not 'soon'", "b --nope": "'--nope'", "-e cs": "name is missing",
            "b c": "unexpected 'c'", "a -e faults": "also defined at f:3", "b -o x": "-o is not",
            "b -G $'\\x0'": "hex digits", "b\0": "NUL",
            "b -G \u201cweb\u201d": "typographic", "b -G web\u00a0-a": "no-break",
        }.items():
            for start, end in ("", "\n"), ("\ufeff", "\r\n"), ("", "\r"):
                with self.subTest(line=line, end=end):
                    lines = ["# it's a note", "", "\ta\t-e 'cs'", line, "z"]
                    self.fails((start + end.join(lines)).encode(), "f:4: ", phrase)

    def test_utf16_is_named(self):
        self.fails("a -e cs\n".encode("utf-16"), "f:1: ", "UTF-16")

    def test_a_good_file_gets_as_far_as_the_module(self):
        self.fails(b"a -e cs\n", "module is not loaded")
