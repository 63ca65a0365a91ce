"""Opening ONNX models. Cameras import this, so it stays light."""

from pathlib import Path
from typing import Any

import cv2
import onnxruntime
from onnxruntime import InferenceSession as Session

from common.errors import TandemError

__all__ = ["CPU", "CUDA", "Session", "first_line", "has_cuda", "open_session"]

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"


def has_cuda() -> bool:
    """Whether onnxruntime-gpu is installed. Only a session can tell whether a GPU works."""
    return CUDA in onnxruntime.get_available_providers()


def open_session(model: Path | bytes, *, threads: int | None = None, gpu: bool = False) -> Session:
    """Load a model, on every core unless `threads` is given.

    With `gpu`, CUDA is tried first; `get_providers()[0]` tells what the session really got.
    """
    options = onnxruntime.SessionOptions()
    # Left to choose, onnxruntime overlooks CPU quotas and pins each worker to one core.
    options.intra_op_num_threads = threads or cv2.getNumberOfCPUs()
    options.log_severity_level = 4  # failures arrive as exceptions; do not print them as well
    # Idle workers stay awake only from one layer to the next: other daemons share these cores.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "200")
    providers: list[Any] = [CPU]
    if gpu and has_cuda():
        onnxruntime.preload_dlls()
        # By default cuDNN times every algorithm again for each new picture size.
        providers.insert(0, (CUDA, {"cudnn_conv_algo_search": "HEURISTIC"}))
    try:
        return Session(model, options, providers)
    except Exception as error:  # onnxruntime's errors share no narrower base
        label = model if isinstance(model, Path) else "the model"
        raise TandemError(f"cannot load {label}: {first_line(error)}") from error


def first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0]
