"""A GPU fault ends the worker, and the next request starts another."""

import pytest
import torch
from scene import module

from backend.errors import ShapewrightError, is_gpu_fault, user_message

STICKY = "CUDA error: an illegal memory access was encountered\nFor debugging, pass more flags."
# The real worker, whose device is broken for good once it has been asked for a sofa.
FAULTY_WORKER = f"""
from backend import worker
from backend.service import handlers
real, broken = handlers.answers, []
def answers(message):
    broken.extend(["sofa"] * (message["request"]["options"]["category"] == "sofa"))
    if broken:
        raise RuntimeError({STICKY!r})
    return real(message)
handlers.answers = answers
worker.main()
"""


@pytest.mark.parametrize(
    ("error", "fault"),
    [
        (torch.AcceleratorError("unspecified launch failure"), True),
        (torch.OutOfMemoryError(), True),
        (RuntimeError(STICKY), True),
        (RuntimeError("CUDA driver error: unknown error"), True),
        (RuntimeError("cuDNN error: CUDNN_STATUS_EXECUTION_FAILED"), True),
        (RuntimeError("cusolver error: CUSOLVER_STATUS_INTERNAL_ERROR"), True),
        (ShapewrightError(f"The encoder is damaged ({STICKY})."), True),
        (ShapewrightError("CUDA cannot be used: this build of torch has no CUDA."), False),
        (RuntimeError("shapes cannot be multiplied"), False),
    ],
)
def test_which_errors_are_the_gpus(error, fault):
    assert is_gpu_fault(error) == fault
    assert user_message(error) or not fault


def test_a_cuda_fault_restarts_the_worker_and_a_refusal_does_not(api, monkeypatch):
    client, worker = module("jobs.worker_client"), module("jobs.runner").WORKER
    launch = client.launch
    monkeypatch.setattr(client, "launch", lambda given, **how: launch([given[0], "-c", FAULTY_WORKER], **how))
    worker.stop()
    try:
        api.generate("table")
        first = worker.process
        assert worker.device.startswith("CUDA") or "CUDA" in worker.cuda_problem
        with pytest.raises(api.ShapewrightError, match="dragon"):
            api.generate("dragon")
        assert worker.process is first and first.poll() is None
        with pytest.raises(
            api.ShapewrightError, match=r"GPU failed \(CUDA error: an illegal .*encountered\)"
        ):
            api.generate("sofa")
        assert first.poll() is not None and api.generate("table")[0]["shapewright_stands"]
    finally:
        worker.stop()
