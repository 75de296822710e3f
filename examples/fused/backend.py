"""A build backend (PEP 517) that runs make and zips the result. It needs only the standard library."""

from __future__ import annotations

import base64
import hashlib
import io
import os
import platform
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

NAME, VERSION = "fused", "1.0.0"
LIBRARY = "libfused.so.1"
METADATA = f"""Metadata-Version: 2.1
Name: {NAME}
Version: {VERSION}
Summary: Fused transformer kernels for NVIDIA, AMD and the CPU
Requires-Python: >=3.9
Provides-Extra: torch
Requires-Dist: torch; extra == "torch"
""".encode()
# ctypes loads the library, so one wheel serves every Python and every PyTorch.
TAG = f"py3-none-linux_{platform.machine()}"


def record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    library = Path(os.environ.get("KILN_BUILD", "build")) / LIBRARY
    subprocess.run(["make", f"-j{os.cpu_count() or 1}", str(library)], check=True)
    return write_wheel(wheel_directory, library)


def write_wheel(wheel_directory: str, library: Path) -> str:
    info = f"{NAME}-{VERSION}.dist-info"
    files = {str(path.relative_to("python")): path.read_bytes() for path in sorted(Path("python").rglob("*.py"))}
    files[f"{NAME}/py.typed"] = b""
    files[f"{NAME}/{LIBRARY}"] = library.read_bytes()
    files[f"{info}/METADATA"] = METADATA
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: {NAME}\nRoot-Is-Purelib: false\nTag: {TAG}\n".encode()
    record = "".join(record_line(name, data) for name, data in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as wheel:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)  # its date is fixed, so the same files give the same wheel
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return publish(wheel_directory, f"{NAME}-{VERSION}-{TAG}.whl", packed)


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    top = f"{NAME}-{VERSION}"
    patterns = ("Makefile", "pyproject.toml", "*.py", "*.c", "*.h", "*.cu", "*.map", "python/**/*.py")
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", format=tarfile.PAX_FORMAT) as sdist:
        for path in sorted(path for pattern in patterns for path in Path().glob(pattern)):
            sdist.add(path, f"{top}/{path}")
        entry = tarfile.TarInfo(f"{top}/PKG-INFO")
        entry.size = len(METADATA)
        sdist.addfile(entry, io.BytesIO(METADATA))
    return publish(sdist_directory, f"{top}.tar.gz", packed)


def publish(folder: str, name: str, contents: io.BytesIO) -> str:
    Path(folder).mkdir(parents=True, exist_ok=True)
    partial = Path(folder, f"{name}.part")
    partial.write_bytes(contents.getvalue())
    partial.replace(Path(folder, name))
    return name


if __name__ == "__main__":
    print(Path(sys.argv[1], write_wheel(sys.argv[1], Path(sys.argv[1], LIBRARY))))
