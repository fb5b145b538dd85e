"""Writing the encoder for onnxruntime: BERT's weights with the adapter merged in, in stages of 8 bits.

The graph is written here, and not exported, so that it needs no PyTorch and uses fused attention.
"""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic

from webmcp_crawl.rules.text.encoder import STAGES, Stage

_HEADS = 12
_RUNTIME_OPERATORS = "com.microsoft"


def write_stages(base: Mapping[str, Any], adapter: Mapping[str, Any], folder: Path) -> None:
    weights = {**base, **{name: value.astype(np.float32) for name, value in adapter.items()}}
    # The quantizer advises, on the root logger, a step that is meant for exported graphs.
    logging.disable(logging.WARNING)
    try:
        for stage in STAGES:
            # Seven bits for the weights: without VNNI, x86 overflows on eight.
            quantize_dynamic(
                _Graph(weights).model(stage),
                folder / stage.file,
                op_types_to_quantize=["MatMul", "Attention"],
                per_channel=True,
                reduce_range=True,
                extra_options={"DefaultTensorType": TensorProto.FLOAT},
            )
    finally:
        logging.disable(logging.NOTSET)


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self._weights = weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def model(self, stage: Stage) -> ModelProto:
        first = stage.layers.start == 0
        given, state = (TensorProto.INT64, self._embedded()) if first else (TensorProto.FLOAT, "given")
        for layer in stage.layers:
            state = self._layer(state, f"encoder.layer.{layer}")
        weight, bias = self._linear(f"heads.{stage.name}")
        # As Einsum, the head stays out of the quantizer's reach.
        scores = self._add("Add", self._add("Einsum", state, weight, equation="bth,hs->bts"), bias)
        results = {"state": state, "scores": scores}
        self._nodes += [helper.make_node("Identity", [value], [name]) for name, value in results.items()]
        shape: list[int | str] = [1, "tokens", *([] if first else [len(weight)])]
        graph = helper.make_graph(
            self._nodes,
            stage.name,
            [helper.make_tensor_value_info("given", given, shape)],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "tokens", None]) for name in results],
            self._constants,
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME_OPERATORS, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=8)

    def _embedded(self) -> str:
        words, positions, kinds = (
            self._weights[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        )
        meaning = self._add(
            "Cast", self._add("Gather", words.astype(np.float16), "given"), to=TensorProto.FLOAT
        )
        place = self._add("Slice", positions + kinds[0], np.array([0]), self._add("Shape", "given", start=1))
        return self._normalized(meaning, place, "embeddings")

    def _layer(self, state: str, name: str) -> str:
        parts = [self._linear(f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        weight, bias = (np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
        attended = self._add("Attention", state, weight, bias, num_heads=_HEADS, domain=_RUNTIME_OPERATORS)
        output = f"{name}.attention.output"
        state = self._normalized(state, self._dense(attended, output), output)
        wide = self._add("Gelu", self._dense(state, f"{name}.intermediate"), domain=_RUNTIME_OPERATORS)
        return self._normalized(state, self._dense(wide, f"{name}.output"), f"{name}.output")

    def _dense(self, state: str, name: str) -> str:
        weight, bias = self._linear(f"{name}.dense")
        return self._add("Add", self._add("MatMul", state, weight), bias)

    def _normalized(self, first: str, second: str, name: str) -> str:
        scale, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self._add("LayerNormalization", self._add("Add", first, second), scale, bias, epsilon=1e-12)

    def _linear(self, name: str) -> tuple[Any, Any]:
        weight = self._weights[f"{name}.weight"]
        if f"{name}.up.weight" in self._weights:
            weight = weight + self._weights[f"{name}.up.weight"] @ self._weights[f"{name}.down.weight"]
        return weight.T, self._weights[f"{name}.bias"]

    def _add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        result = f"{operator}{len(self._nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(operator, names, [result], result, **attributes))
        return result

    def _constant(self, value: Any) -> str:
        self._constants.append(numpy_helper.from_array(value, f"constant{len(self._constants)}"))
        return self._constants[-1].name
