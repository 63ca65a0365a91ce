"""Exporting torchvision's Faster R-CNN to ONNX. Nothing else in Tandem needs PyTorch."""

import io
import warnings
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from torchvision.models.detection import FasterRCNN, fasterrcnn_resnet50_fpn
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

from common.classes import CLASS_NAMES
from common.errors import TandemError
from models.detectors import KIND_KEY
from models.runtime import first_line

COCO_LABELS = max(CLASS_NAMES) + 1  # torchvision numbers COCO by its ids, with 0 for background


def load_faster_rcnn(checkpoint: Path | None, backbone: str, short_side: int) -> Any:
    """A checkpoint with a ResNet-FPN backbone, or without one torchvision's COCO model."""
    if checkpoint is None:
        if backbone != "resnet50":
            raise TandemError(f"torchvision has no COCO weights for {backbone}: give --checkpoint")
        return fasterrcnn_resnet50_fpn(weights="DEFAULT", min_size=short_side)
    try:
        # torchvision's training script saves its arguments beside the weights.
        with torch.serialization.safe_globals([Namespace]):
            saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
        weights = saved.get("model", saved)
        labels = len(weights["roi_heads.box_predictor.cls_score.bias"])
        features = resnet_fpn_backbone(backbone_name=backbone, weights=None)
        model = FasterRCNN(features, labels, min_size=short_side)
        model.load_state_dict(weights)
    except Exception as error:
        raise TandemError(
            f"{checkpoint} holds no weights of a Faster R-CNN with {backbone}: {first_line(error)}"
        ) from error
    return model


def export_faster_rcnn(model: Any, class_ids: Sequence[int] | None = None) -> bytes:
    """`model` for pictures of any size. `class_ids` are the COCO ids of its labels from 1 on."""
    labels = model.roi_heads.box_predictor.cls_score.out_features
    ids = [0, *class_ids] if class_ids else list(range(COCO_LABELS))
    if len(ids) != labels:
        raise TandemError(f"name the model's {labels - 1} classes in order, with --classes")

    class WithCocoIds(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, image: Any) -> tuple[Any, Any, Any]:
            (found,) = self.model([image])
            return found["boxes"], torch.tensor(ids)[found["labels"]], found["scores"]

    traced, outputs = io.BytesIO(), ["boxes", "labels", "scores"]
    with warnings.catch_warnings(action="ignore"):  # pages on constants inside torchvision
        torch.onnx.export(
            WithCocoIds().eval(),
            (torch.rand(3, 360, 640),),
            traced,
            input_names=["image"],
            output_names=outputs,
            dynamic_axes={"image": {1: "height", 2: "width"}} | {n: {0: "found"} for n in outputs},
            opset_version=17,
            dynamo=False,  # torchvision's detectors are written for the tracing exporter
        )
    exported = onnx.load_from_string(traced.getvalue())
    onnx.helper.set_model_props(exported, {KIND_KEY: "torchvision"})
    return bytes(exported.SerializeToString())
