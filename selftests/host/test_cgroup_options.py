# SPDX-License-Identifier: GPL-2.0-only
"""-G and --for-each-cgroup, as people type them."""
import re

from harness import TROUBLE, pick
from rawfile import CGROUP, SPLIT_CGROUPS, Raw, quote, sample
import test_plan

CGROUPS = "/", "a", "a/b", "a,b", "aa", "b", "b/c", "c"


class Typed(test_plan.Planning):
    def create(self, *options, status=0):
        (self.dir / "log").write_text("")
        self.notes = self.call("create", "name", "-e", "cs", *options, status=status)[1]
        return (self.dir / "log").read_text()

    def paths(self, *options):
        return re.findall(r'"([^"]*)"', re.search(r'"cgroups": ?\[(.*?)\]',
                                                  self.create(*options))[1])

    def test_paths_are_understood(self):
        for typed, paths in {
            "/sys/fs/cgroup/web": ["web"], "/sys/fs/cgroup/": [""], "/sys/fs/cgroup": [""],
            "a, b": ["a", "b"], " /a/ ,\t/sys/fs/cgroup/b/c": ["a", "b/c"], "0::/a/b": ["a/b"],
            "a b": ["a b"], "sys/fs/cgroup/a": ["sys/fs/cgroup/a"],
            "/sys/fs/cgroups": ["sys/fs/cgroups"],
        }.items():
            self.assertEqual(self.paths("-G", typed), paths, typed)

    def test_what_cannot_be_a_path_is_refused(self):
        for typed, cause in {"a/*": "--for-each-cgroup", "a,b/.*": "'b/.*' is a pattern",
                             "a|b": "pattern", "a, ": "empty name", "a/../b": "'..'"}.items():
            self.assertNotIn("keep", self.create("-G", typed, status=TROUBLE))
            self.assertIn(cause, self.notes)

    def test_a_configuration_names_the_line(self):
        (self.dir / "conf").write_text("one -e cs -G '/sys/fs/cgroup/web, b'\ntwo -e cs -G 'a/*'\n")
        self.refused(["apply", "conf"], "conf:2", "'a/*' is a pattern")

    def test_lists_and_slashes_reach_the_module(self):
        for typed, paths in {
            "a,b": ["a,b", "a", "b"], "/a": ["a"], "a/": ["a"], r"^/a\/$": ["a"],
            "/a/.*, b/": ["a/", "b"], "/sys/fs/cgroup/a/.*": ["a/"], "a,": ["a,", "a", ""],
            "/a|b/": ["a", "b"], "/sys/fs/cgroup/": [""],
        }.items():
            self.assertEqual(self.paths("--for-each-cgroup", typed), paths, typed)

    def test_patterns_that_could_match_keep_their_scope(self):
        for typed, paths in {
            "x/a{1,2}": ["x/"], "x/[a,b]": ["x/"], "x/(a,b)": ["x/"], r"x/a\,b": ["x/"],
            "x/a,?b": ["x/"], "/": [""], "/.*": [""], "/?a": ["/"], " a": [" a"],
        }.items():
            self.assertEqual(self.paths("--for-each-cgroup", typed), paths, typed)

    def test_a_pattern_that_never_matched_is_named(self):
        for pattern, names in {"a,b|a|b": ["a", "a,b", "b"], "nowhere": []}.items():
            raw = Raw("cs", split=SPLIT_CGROUPS, lines=["cgroup-regex " + quote(pattern)]).start()
            raw.send(sample([1], 1), *(sample([1], 1, source=CGROUP, key=key, name=name.encode())
                                       for key, name in enumerate(CGROUPS, 1)), passed=1)
            self.assertEqual(pick(self.rows(raw.end()), "cgroup"), names)
            self.assertEqual("nowhere" in self.notes, not names)
