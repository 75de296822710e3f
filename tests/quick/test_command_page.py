"""docs/command.md keeps up with --help."""

import re

from harness import ROOT, run


def test_every_command_and_option_is_documented():
    page = (ROOT / "docs/command.md").read_text()
    commands = re.findall(r"^  (\w+) ", run("kiln", "--help").split("Steps that")[0], re.M)
    assert "inspect" in commands and [name for name in commands if f"`kiln {name} " not in page] == []
    options = {option for name in commands for option in re.findall(r"(?<![\w-])--[a-z]+(?:-[a-z]+)*(?![\w-])", run("kiln", name, "--help"))}
    assert "--json" in options and sorted(option for option in options if option not in page) == []
