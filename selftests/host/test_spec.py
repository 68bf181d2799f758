# SPDX-License-Identifier: GPL-2.0-only
"""docs/perfgroup.yaml, against the kernel's schema and the UAPI header."""
import os
import re
import subprocess
import unittest
from pathlib import Path

import jsonschema
import yaml

from harness import TOP

HEADER = TOP / "module/uapi/perfgroup.h"
SPEC = yaml.safe_load((TOP / "docs/perfgroup.yaml").read_text())
ATTRIBUTES, = SPEC["attribute-sets"]
OPERATIONS = SPEC["operations"]


def definitions(*types):
    return [one for one in SPEC["definitions"] if one["type"] in types]


def enums():
    """Each enum's prefix in C, and its values by their names in C."""
    def named(prefix, names, number):
        prefix = prefix.upper().replace("-", "_")
        return prefix, {prefix + name.upper().replace("-", "_"): number(index)
                        for index, name in enumerate(names)}

    for one in definitions("enum", "flags"):
        yield named(one.get("name-prefix", f"perfgroup-{one['name']}-"), one["entries"],
                    int if one["type"] == "enum" else lambda index: 1 << index)
    for owner, key in (ATTRIBUTES, "attributes"), (OPERATIONS, "list"):
        yield named(owner["name-prefix"], [one["name"] for one in owner[key]], lambda n: n + 1)


class Spec(unittest.TestCase):
    def holds(self, claims):
        self.assertTrue(claims)
        source = "#include <stddef.h>\n" + "".join(f'_Static_assert({c}, "");\n' for c in claims)
        done = subprocess.run(["gcc", "-fsyntax-only", "-include", HEADER, "-xc", "-"], text=True,
                              input=source, capture_output=True)
        self.assertEqual(done.returncode, 0, [claims[int(line) - 2] for line in
                                              re.findall(r"<stdin>:(\d+):", done.stderr)])

    def test_schema(self):
        schema = Path(os.environ["KTOOLS"], "Documentation/netlink/genetlink-legacy.yaml")
        jsonschema.Draft7Validator(yaml.safe_load(schema.read_text())).validate(SPEC)

    def test_the_licence_line_is_the_one_that_ynl_demands(self):
        self.assertEqual(
            (TOP / "docs/perfgroup.yaml").read_text().splitlines()[0],
            "# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)")

    def test_values(self):
        self.holds([f"{name} == {number}" for _, enum in enums() for name, number in enum.items()] +
                   [f"PERFGROUP_{one['name'].upper().replace('-', '_')} == {one['value']}"
                    for one in definitions("const")] +
                   [f"PERFGROUP_FAMILY_VERSION == {SPEC['version']}",
                    f"!__builtin_strcmp(PERFGROUP_FAMILY_NAME, \"{SPEC['name']}\")"])

    def test_no_name_of_the_header_is_missing(self):
        for prefix, enum in enums():
            self.assertEqual(set(re.findall(rf"^\t({prefix}\w+)", HEADER.read_text(), re.M)) -
                             {prefix + "MAX"}, set(enum))

    def test_struct_layouts(self):
        claims = []
        for one in definitions("struct"):
            struct, offset = "struct " + one["name"].replace("-", "_"), 0
            for member in one["members"]:
                name, kind = member["name"].replace("-", "_"), member["type"]
                size = member.get("len") or int(kind[1:]) // 8
                ctype = "char *" if kind == "string" else "__" + kind
                claims += [f"offsetof({struct}, {name}) == {offset}",
                           f"_Generic((({struct} *)0)->{name}, {ctype}: 1, default: 0)"]
                offset += size
            claims.append(f"sizeof({struct}) == {offset}")
        self.holds(claims)

    def test_attribute_types(self):
        noted = dict(re.findall(r"PERFGROUP_A_(\w+), /\* (\w+(?:\[])?)", HEADER.read_text()))
        for one in ATTRIBUTES["attributes"][1:]:
            name = one["name"].upper().replace("-", "_")
            self.assertEqual(noted[name].replace("struct", "binary"),
                             one["sub-type"] + "[]" if "sub-type" in one else one["type"])

    def test_operations_use_every_attribute_and_no_other(self):
        def used(node):
            return {name for key, child in node.items()
                    for name in (child if key == "attributes" else
                                 used(child) if isinstance(child, dict) else ())}
        self.assertEqual(set().union(*map(used, OPERATIONS["list"])),
                         {one["name"] for one in ATTRIBUTES["attributes"]} - {"pad"})
