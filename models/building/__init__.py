"""ONNX graphs written straight from the hub's weights, without PyTorch."""
