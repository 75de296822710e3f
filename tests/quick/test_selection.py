"""The selection table beside ptxas, and beside `kiln select`. tests/unit holds the loader to all of it."""

from harness import cuda_tool
from selection import RUNS_ON, image, kiln_accepts, refuses, toolkit_targets, write_ptx


def test_ptx_compiles_for_the_tables_devices_and_no_others(project):
    targets = toolkit_targets()
    devices = [target[3:] for target in targets if target.startswith("sm_") and target[-1].isdigit()]
    for target in (target for target in targets if target.startswith("compute_")):
        source = write_ptx(project, target)
        for device in devices:
            fullest = f"sm_{device}a" if f"sm_{device}a" in targets else f"sm_{device}"
            refused = refuses(project, "cannot be compiled|higher than default SM", cuda_tool("ptxas"), f"-arch={fullest}", source, "-o", "k.cubin")
            assert refused == (device not in RUNS_ON[target]), f"{target} on {device}"


def test_real_images_are_selected_as_the_table_says(project):
    for target in toolkit_targets():
        path = image(project, target)
        for device in ("89", "90", "103", "121"):
            assert kiln_accepts(project, path, f"sm_{device}") == (device in RUNS_ON[target]), f"{target} on {device}"
