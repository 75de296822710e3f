"""Compiles the Triton kernels of one file for one target, with no GPU. `kiln front` runs it.

For each kernel it writes the JSON, the binary and the IR, each as a size of 8 bytes, the bytes and a
NUL. Triton's own cache is neither read nor written, so the result depends on the inputs alone.
"""

import argparse
import ast
import importlib
import importlib.util
import json
import os
import re
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any

CALL = re.compile(r"\s*(?:(\w+)\s*=\s*)?(\w+)\s*\(([^()]*)\)[\s,;]*")
TYPE = re.compile(r"(\*?(?:[iu](?:1|8|16|32|64)|fp(?:16|32|64|8\w+)|bf16))(?::(\d+))?")
OPTIONS = ("num_warps", "num_stages", "num_ctas", "maxnreg", "waves_per_eu", "matrix_instr_nonkdim", "kpack",
           "enable_fp_fusion", "launch_cooperative_grid", "launch_pdl")


class Mistake(Exception):
    """In what the user wrote."""


def gpu_target(name: str) -> Any:
    target = importlib.import_module("triton.backends.compiler").GPUTarget
    if name.startswith("sm_"):
        return target("cuda", int(name[3:].rstrip("af")), 32)
    processor = name.split(":")[0]
    return target("hip", processor, 64 if processor.startswith("gfx9") else 32)


def list_tools(name: str) -> None:
    """The files whose change means another compiler."""
    paths = [importlib.import_module(module).__file__ for module in ("triton", "triton._C.libtriton")]
    if name.startswith("sm_"):
        nvidia = importlib.import_module("triton.backends.nvidia.compiler")
        paths.append(nvidia.get_ptxas(gpu_target(name).arch).path)
    for path in paths:
        print(f"tool\t{path}")


def load(source: Path) -> Any:
    spec = importlib.util.spec_from_file_location(source.stem, source)
    if not spec or not spec.loader:
        raise Mistake("Python cannot load it; give it the extension .py")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(source.parent))
    spec.loader.exec_module(module)
    return module


def find_kernel(module: Any, name: str) -> Any:
    """Looks through @triton.autotune and @triton.heuristics, whose choices the signature makes."""
    jitted = importlib.import_module("triton.runtime.jit").JITFunction
    kernels = {}
    for key, value in vars(module).items():
        while not isinstance(value, jitted) and type(value).__module__.startswith("triton.") and hasattr(value, "fn"):
            value = value.fn
        if isinstance(value, jitted):
            kernels[key] = value
    if name not in kernels:
        raise Mistake(f"it has no @triton.jit function '{name}'; it has {', '.join(kernels) or 'none'}")
    return kernels[name]


def constant(text: str, defines: dict[str, str]) -> Any:
    text = defines.get(text, text)
    language = importlib.import_module("triton.language")
    if text.startswith("tl.") and hasattr(language, text[3:]):
        return getattr(language, text[3:])
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        raise Mistake(f"'{text}' is neither a type such as *fp32:16 or i32, a Python constant, nor a key "
                      f"of the variants or config ({', '.join(defines) or 'none'})") from None


def bind(kernel: Any, arguments: str, defines: dict[str, str]) -> dict[str, str]:
    """What the signature gives for each parameter and option. A key of the same name fills a gap."""
    names = list(kernel.arg_names)
    given: dict[str, str] = {}
    for position, word in enumerate(word.strip() for word in arguments.split(",") if word.strip()):
        key, _, value = (side.strip() for side in word.rpartition("="))
        key = key or (names[position] if position < len(names) else f"argument {position + 1}")
        if key in given or key not in (*names, *OPTIONS):
            raise Mistake(f"{kernel.__name__} takes no {'second ' * (key in given)}{key}; "
                          f"it takes {', '.join(names)}, and the options {', '.join(OPTIONS)}")
        given[key] = value
    return {**{key: key for key in (*names, *OPTIONS) if key in defines}, **given}


def compile_kernel(kernel: Any, given: dict[str, str], defines: dict[str, str], target: str,
                   ptxas_flags: str) -> list[bytes]:
    triton = importlib.import_module("triton")
    types, constants, promises = {}, {}, {}
    for index, parameter in enumerate(kernel.params):
        name = parameter.name
        if name not in given and not parameter.has_default:
            raise Mistake(f"the signature of {kernel.__name__} lacks {name}; give it a type or a value")
        typed = TYPE.fullmatch(defines.get(given[name], given[name])) if name in given else None
        if typed and parameter.is_constexpr:
            raise Mistake(f"{name} is a tl.constexpr; give it a value, not the type {typed[1]}")
        types[name] = typed[1] if typed else "constexpr"
        if not typed:
            constants[name] = constant(given[name], defines) if name in given else parameter.default
        elif typed[2] and int(typed[2]).bit_count() != 1:
            raise Mistake(f"{name} is promised to be a multiple of {typed[2]}; use a power of two")
        elif typed[2]:
            promises[(index,)] = [["tt.divisibility", int(typed[2])]]
    options = {key: constant(value, defines) for key, value in given.items() if key not in types}
    if ptxas_flags and target.startswith("sm_"):
        options["ptx_options"] = f"{os.environ.get('PTXAS_OPTIONS', '')} {ptxas_flags}".strip()
    source = triton.compiler.ASTSource(kernel, types, constants, promises)
    done = triton.compile(source, target=gpu_target(target), options=options)
    metadata = json.dumps(done.metadata._asdict(), default=vars)
    return [metadata.encode(), done.asm["cubin" if target.startswith("sm_") else "hsaco"], done.asm["ttir"].encode()]


def compile_all(module: Any, signature: str, defines: dict[str, str], target: str, ptxas_flags: str) -> list[bytes]:
    blobs = []
    if CALL.sub("", signature).strip():
        raise Mistake(f"cannot read the signature '{signature}'; write kernel(*fp32:16, i32, BLOCK=128) for each kernel")
    calls = CALL.findall(signature)
    names = [alias or name for alias, name, _ in calls]
    for alias, name, arguments in calls:
        if names.count(alias or name) > 1:
            raise Mistake(f"the signature has {alias or name} twice; name each, as in {name}_half={name}(...)")
        kernel = find_kernel(module, name)
        kernel._repr = lambda _, symbol=alias or name: symbol
        with tempfile.TemporaryDirectory() as cache:  # whose keys leave the name out
            os.environ["TRITON_CACHE_DIR"] = cache
            blobs += compile_kernel(kernel, bind(kernel, arguments, defines), defines, target, ptxas_flags)
    return blobs


def own_modules() -> list[str]:
    """The files that were imported from outside Python's installation."""
    installed = tuple({sys.prefix + os.sep, sys.base_prefix + os.sep})
    files = (vars(module).get("__file__") for module in list(sys.modules.values()) if module)
    return sorted({file for file in files if file and os.path.isfile(file) and not file.startswith(installed)})


def definition(text: str) -> tuple[str, str]:
    """As a C compiler reads -D: a name alone is 1."""
    name, equals, value = text.partition("=")
    return name, value if equals else "1"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", required=True)
    parser.add_argument("--list-tools", action="store_true")
    parser.add_argument("--signature", default="")
    parser.add_argument("--ptxas-flags", default="")
    parser.add_argument("-D", action="append", default=[], dest="keys", type=definition)
    parser.add_argument("-U", action="append", dest="keys", type=lambda name: (name, None))
    parser.add_argument("-MF", type=Path, dest="depfile")
    parser.add_argument("-o", type=Path, dest="output")
    parser.add_argument("source", type=Path, nargs="?")
    given = parser.parse_args()
    # Line information would put the project's folder into the binary.
    os.environ.setdefault("TRITON_DISABLE_LINE_INFO", "1")
    os.environ.pop("TRITON_INTERPRET", None)
    try:
        if given.list_tools:
            list_tools(given.target)
            return
        defines = {name: value for name, value in dict(given.keys).items() if value is not None}
        blobs = compile_all(load(given.source), given.signature, defines, given.target, given.ptxas_flags)
    except Mistake as mistake:
        sys.exit(f"{given.source}: {mistake}")
    except Exception as error:  # the user's frames say where; Triton's own would bury them
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(given.source)]
        lines = traceback.format_list(frames) + traceback.format_exception_only(type(error), error)
        sys.exit("".join(lines).rstrip())
    given.output.write_bytes(b"".join(len(blob).to_bytes(8, "little") + blob + b"\0" for blob in blobs))
    escaped = (re.sub(r"([ #])", r"\\\1", file).replace("$", "$$") for file in own_modules())
    given.depfile.write_text(f"out: {' '.join(escaped)}\n")


if __name__ == "__main__":
    main()
