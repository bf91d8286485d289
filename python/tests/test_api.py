"""The installed module, on a machine without toolkits."""

import dataclasses
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import offload_driver
import pytest

TESTDATA = Path(__file__).parents[2] / "testdata"
WHEEL = TESTDATA / "binaries/demo.whl"


@pytest.fixture(autouse=True)
def bare_machine(monkeypatch):
    for name in ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "OFFLOAD_ARCH", "CUDAARCHS", "TORCH_CUDA_ARCH_LIST"]:
        monkeypatch.delenv(name, raising=False)
    for name in ["PATH", "OFFLOAD_DRIVER_ROOT"]:
        monkeypatch.setenv(name, str(TESTDATA / "Inputs/nothing"))


def test_a_list_is_checked_against_pytorchs_toolkit(monkeypatch):
    monkeypatch.setenv("CUDA_HOME", str(TESTDATA / "Inputs/linux/usr/local/cuda-12.4"))
    with pytest.warns(offload_driver.OffloadWarning, match="sm_120") as caught:
        found = offload_driver.resolve("8.0;12.0+PTX", to="nvcc", for_tool="torch", skip_unsupported=True)
    assert caught[0].filename == __file__
    assert found.words == ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_80,code=compute_80"]
    assert found.output == " ".join(found.words)
    assert (found.targets[0].arch, found.cuda.version, found.rocm) == ("sm_80", "12.4", None)


def test_the_list_may_come_from_a_variable_or_the_default(monkeypatch):
    assert offload_driver.resolve(default="sm_80", to="torch", cuda_version="12.9").output == "8.0+PTX"
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", "9.0")
    assert offload_driver.resolve(default="sm_80", to="bazel", cuda_version="12.9").output == "sm_90"


def test_a_refusal_raises_with_its_codes():
    with pytest.raises(offload_driver.Error, match="cannot build sm_60") as refusal:
        offload_driver.resolve(["sm_60", "sm_80"], cuda_version="13.0")
    assert [found.code for found in pickle.loads(pickle.dumps(refusal.value)).diagnostics] == ["cuda-too-new"]
    with pytest.raises(offload_driver.Error) as misuse:
        offload_driver.resolve("sm_80", to="meson")
    assert misuse.value.diagnostics[0].code == "usage"
    with pytest.raises(TypeError, match="cuda_verison"):
        offload_driver.plan(["k.cu"], cuda_verison="13.0")


def test_a_list_is_checked_against_every_release_of_a_range():
    found = offload_driver.resolve("sm_80", cuda_version=">=12.4,<12.9")
    assert found.cuda.releases == ["12.4", "12.5", "12.6", "12.8"]
    assert offload_driver.resolve("sm_80", cuda_version="12.4").cuda.releases == []
    with pytest.raises(offload_driver.Error, match="12.4, 12.5 and 12.6 cannot build sm_100"):
        offload_driver.resolve("sm_100", cuda_version=">=12.4,<13")


def test_gpus_are_covered():
    found = offload_driver.cover(["T4", "RTX 4090"], to="torch", cuda_version="12.9", exact=True)
    assert found.output == "7.5;8.9+PTX"
    assert [gpu.verdict for gpu in found.gpus] == ["native", "native"]


@pytest.mark.filterwarnings("ignore::offload_driver.OffloadWarning")
def test_a_plan_keeps_names_as_text():
    jobs = offload_driver.plan(["--offload-arch=sm_80", "-c", Path("a $(b).cu")], cuda_version="12.9").jobs
    assert [job.kind for job in jobs] == ["device-compile", "assemble", "package", "host-compile"]
    assert jobs[-1].outputs == ["a $(b).o"]
    with pytest.raises(offload_driver.Error, match="`wrap` is not a file"):
        offload_driver.plan(["wrap", "nvcc", "k.cu"])
    with pytest.raises(offload_driver.Error, match="no report"):
        offload_driver.plan(["--format=shell", "k.cu"])


@pytest.mark.filterwarnings("ignore::offload_driver.OffloadWarning")
def test_an_unserved_gpu_is_a_result_and_a_missing_file_is_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(TESTDATA / "binaries/compute_90a.ptx", "-k.ptx")
    found = offload_driver.inspect("-k.ptx", gpus=["RTX 5090", "H100"])
    assert {gpu.gpu: gpu.verdict for gpu in found.packages[0].gpus} == {"sm_120": "no", "sm_90": "jit"}
    assert not found.ok
    assert offload_driver.inspect(["-k.ptx"], gpus="H100").ok
    with pytest.raises(offload_driver.Error, match="missing.whl"):
        offload_driver.inspect("missing.whl")


@pytest.mark.filterwarnings("ignore::offload_driver.OffloadWarning")
@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: offload_driver.resolve("sm_80,gfx90a", gpus="A100"), ["resolve", "sm_80,gfx90a", "--gpu=A100"]),
        (lambda: offload_driver.plan(["-MD", "k.cu"], gpus="B200"), ["-MD", "k.cu", "--gpu=B200"]),
        (
            lambda: offload_driver.inspect(WHEEL, gpus="A100", baseline=WHEEL, kernels=True),
            ["inspect", WHEEL, "--gpu=A100", "--baseline", WHEEL, "--kernels"],
        ),
    ],
)
def test_a_result_holds_every_field_of_the_json(call, words):
    command = [sys.executable, "-m", "offload_driver", *words, "--format=json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    del report["schema"]
    assert dataclasses.asdict(call()) == report
