"""KILN_LAUNCHER with real compiler caches and a real Slurm."""

import contextlib
import getpass
import json
import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from harness import TOOLS, Project, need, run

SOURCE = '#include "p.h"\nnamespace { __global__ void k(P p) { *p.out = 1; } }\nvoid host() { k<<<1, 1>>>(P()); }\n'
TARGETS = "sm_80 gfx90a gfx942 host"


def build(folder, launcher="", env=None, targets=TARGETS):
    project = Project(folder).library({"k.cu": SOURCE}, targets, "demo.cuda_flags := -lineinfo")
    project.write("p.h", "#ifndef P_H\n#define P_H\nstruct P { int *out; };\n#endif\n")
    project.make("kernels", f"KILN_LAUNCHER={launcher}", env=env)
    project.make("-q", "kernels", env=env)
    project.outputs = {path.name: path.read_bytes() for path in (project / "build/embed").iterdir()}
    return project


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return build(tmp_path_factory.mktemp("plain") / "project").outputs


def assert_headers_are_still_watched(project, env):
    project.write("p.h", "#error changed\n")
    assert project.make("-n", "kernels", env=env).count(" front ") == len(TARGETS.split())


def test_ccache_hits_from_a_second_checkout(tmp_path, plain):
    ccache = need(TOOLS / "caches/bin/ccache")
    env = {"CCACHE_DIR": tmp_path / "cache", "CCACHE_NOHASHDIR": 1}
    assert build(tmp_path / "first", ccache, env).outputs == plain
    run("rm", "-r", tmp_path / "first")
    run(ccache, "--zero-stats", env=env)
    second = build(tmp_path / "second", ccache, env)
    stats = {line.split()[0]: int(line.split()[1]) for line in run(ccache, "--print-stats", env=env).splitlines()}
    assert second.outputs == plain
    assert stats["direct_cache_hit"] + stats["preprocessed_cache_hit"] == 8  # all but ptxas
    assert_headers_are_still_watched(second, env)


def test_sccache_hits_from_a_second_checkout(tmp_path, plain):
    sccache = need(TOOLS / "caches/bin/sccache")
    with tempfile.TemporaryDirectory() as short:
        env = {"SCCACHE_DIR": tmp_path / "cache", "SCCACHE_SERVER_UDS": f"{short}/socket", "SCCACHE_IDLE_TIMEOUT": 60}
        run(sccache, "--start-server", env=env)
        try:
            assert build(tmp_path / "first", sccache, env).outputs == plain
            run(sccache, "--zero-stats", env=env)
            second = build(tmp_path / "second", sccache, env)
            stats = json.loads(run(sccache, "--show-stats", "--stats-format=json", env=env))["stats"]
        finally:
            run(sccache, "--stop-server", env=env)
    assert second.outputs == plain
    assert sum(stats["cache_hits"]["counts"].values()) >= 4
    assert_headers_are_still_watched(second, env)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, logs):
    deadline = time.monotonic() + 40
    while not condition():
        assert time.monotonic() < deadline, "".join(path.read_text() for path in logs.glob("*.log"))
        time.sleep(0.2)


@pytest.fixture
def slurm():
    """One node on loopback, with a munge key and socket of its own."""
    daemons = {name: need(name, f"/usr/sbin/{name}") for name in ("munged", "slurmctld", "slurmd")}
    need("srun")
    if os.geteuid() != 0:
        pytest.skip("slurmd starts jobs only as root")
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as running:
        home = Path(name)
        (home / "key").write_bytes(os.urandom(128))
        (home / "key").chmod(0o600)
        (home / "slurm.conf").write_text(f"""ClusterName=test
            SlurmctldHost=localhost(127.0.0.1)\nSlurmctldPort={free_port()}\nSlurmdPort={free_port()}
            CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
            AuthInfo=socket={home}/munge\nSlurmUser={getpass.getuser()}
            StateSaveLocation={home}/state\nSlurmdSpoolDir={home}/spool
            SlurmctldPidFile={home}/ctld.pid\nSlurmdPidFile={home}/d.pid
            ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none
            SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\nSlurmdParameters=config_overrides
            JobCompType=jobcomp/filetxt\nJobCompLoc={home}/jobs
            NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
            PartitionName=all Nodes=localhost Default=YES State=UP\n""")
        env = {"SLURM_CONF": str(home / "slurm.conf")}

        def start(daemon, *arguments):
            log = running.enter_context((home / f"{daemon}.log").open("w"))
            process = running.enter_context(subprocess.Popen([daemons[daemon], *arguments], env={**os.environ, **env}, stdout=log, stderr=log))
            running.callback(process.terminate)

        start("munged", "--foreground", "--force", f"--socket={home}/munge", f"--key-file={home}/key",
              f"--pid-file={home}/munge.pid", f"--seed-file={home}/seed")
        wait_until((home / "munge").exists, home)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "localhost")
        wait_until(lambda: run("sinfo", "-h", "-o", "%t", env=env, status=None).strip() == "idle", home)
        yield home, env


def test_srun_runs_the_compilers(tmp_path, plain, slurm):
    home, env = slurm
    assert build(tmp_path / "project", "srun --quiet --ntasks=1", env).outputs == plain
    jobs = (home / "jobs").read_text()
    assert all(f"Name={tool} JobState=COMPLETED" in jobs for tool in ("nvcc", "ptxas", "hipcc", "clang-19"))
