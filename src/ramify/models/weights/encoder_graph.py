"""Turns the safetensors of a BERT or XLM-RoBERTa encoder into one ONNX file, with no torch.

The graph reads a single text, so it has no padding, and a vector never depends on what it was batched with.
The tokenizer travels in the file's metadata.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramify.errors import UsageError
from ramify.models.weights.safetensors import list_tensors

POOLING = "1_Pooling"
"""The subfolder whose config.json says how a text's vector is made from its tokens'."""
_FAMILIES = ("bert", "xlm-roberta")


def check_encoder(folder: Path, name: str) -> None:
    config = _read(folder / "config.json")
    if (
        config.get("model_type") not in _FAMILIES
        or config.get("hidden_act") != "gelu"
        or config.get("position_embedding_type", "absolute") != "absolute"
        or not (folder / "tokenizer.json").exists()
        or (_ranks(config) and len(config.get("id2label", "01")) != 1)
    ):
        raise UsageError(
            f"{name} cannot be used for search. Name an embedding model or a cross-encoder of the BERT or "
            "XLM-RoBERTa family, with a tokenizer.json."
        )


def convert_encoder(folder: Path, target: Path, name: str) -> None:
    import onnx

    config = _read(folder / "config.json")
    graph = _Graph(folder / "model.safetensors", config)
    states = graph.embeddings()
    for layer in range(config["num_hidden_layers"]):
        states = graph.layer(states, f"encoder.layer.{layer}")
    if _ranks(config):
        result = graph.relevance(states)
    elif _read(folder / POOLING / "config.json").get("pooling_mode_cls_token"):
        result = graph.first(states)
    else:
        result = graph.add("ReduceMean", states, axes=[1], keepdims=0)
    model = graph.finish(result)
    longest = _read(folder / "sentence_bert_config.json").get("max_seq_length", 512)
    about = {
        "ramify": "1",
        "name": name,
        "job": "rerank" if _ranks(config) else "embed",
        "most_tokens": str(min(longest, config["max_position_embeddings"] - graph.first_position)),
        "tokenizer": json.dumps(_read(folder / "tokenizer.json"), ensure_ascii=False, separators=(",", ":")),
    }
    onnx.helper.set_model_props(model, about)
    partial = target.with_suffix(".part")
    partial.write_bytes(model.SerializeToString())
    partial.replace(target)


def _ranks(config: dict[str, Any]) -> bool:
    return any(kind.endswith("ForSequenceClassification") for kind in config.get("architectures", ()))


def _read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {}


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: Path, config: dict[str, Any]) -> None:
        self._config = config
        self._is_bert = config["model_type"] == "bert"
        self.first_position = 0 if self._is_bert else config["pad_token_id"] + 1
        self._tensors = {
            tensor.name.removeprefix("bert.").removeprefix("roberta."): tensor
            for tensor in list_tensors(weights, skipping="position_ids")
        }
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def embeddings(self) -> str:
        tensor = self._tensors["embeddings.word_embeddings.weight"]
        rows, scales = zip(*(_rounded(block, 127) for block in tensor.read_rows(8192)), strict=True)
        words = self.add("Cast", self.add("Gather", np.concatenate(rows), "tokens"), to=1)
        total = self.add("Mul", words, self.add("Gather", np.concatenate(scales), "tokens"))
        places = self._weight("embeddings.position_embeddings.weight")[self.first_position :]
        total = self.add("Add", total, self.add("Gather", places, "positions"))
        parts = self._weight("embeddings.token_type_embeddings.weight")
        parts = parts if len(parts) > 1 and self._is_bert else parts[[0, 0]]
        return self._normalised(self.add("Add", total, self.add("Gather", parts, "parts")), "embeddings")

    def layer(self, states: str, name: str) -> str:
        asked = [self._dense(states, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        heads = self._config["num_attention_heads"]
        attended = self.add("MultiHeadAttention", *asked, domain="com.microsoft", num_heads=heads)
        states = self._joined(states, attended, f"{name}.attention.output")
        widened = self.add("Gelu", self._dense(states, f"{name}.intermediate.dense"), domain="com.microsoft")
        return self._joined(states, widened, f"{name}.output")

    def first(self, states: str) -> str:
        return self.add("Gather", states, np.array(0), axis=1)

    def relevance(self, states: str) -> str:
        inner, outer = ("pooler.dense", "classifier")
        if not self._is_bert:
            inner, outer = ("classifier.dense", "classifier.out_proj")
        return self._dense(self.add("Tanh", self._dense(self.first(states), inner)), outer)

    def add(self, operation: str, *inputs: str | NDArray[Any], **settings: Any) -> str:
        from onnx import helper, numpy_helper

        names = []
        for value in inputs:
            if not isinstance(value, str):
                self._constants.append(numpy_helper.from_array(value, f"weight{len(self._constants)}"))
                value = self._constants[-1].name
            names.append(value)
        result = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operation, names, [result], **settings))
        return result

    def finish(self, result: str) -> Any:
        from onnx import TensorProto, helper

        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "length"])
            for name in ("tokens", "positions", "parts")
        ]
        output = helper.make_tensor_value_info(result, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "encoder", inputs, [output], self._constants)
        operations = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=operations, ir_version=8)

    def _joined(self, states: str, change: str, name: str) -> str:
        return self._normalised(self.add("Add", states, self._dense(change, f"{name}.dense")), name)

    def _normalised(self, states: str, name: str) -> str:
        scale, shift = self._weight(f"{name}.LayerNorm.weight"), self._weight(f"{name}.LayerNorm.bias")
        return self.add("LayerNormalization", states, scale, shift, epsilon=self._config["layer_norm_eps"])

    def _dense(self, states: str, name: str) -> str:
        weight, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        if len(weight) == 1:
            return self.add("Add", self.add("MatMul", states, weight.T), bias)
        # Seven bits, since sums of eight overflow in the AVX2 instruction that multiplies them.
        whole, scales = _rounded(weight, 63)
        return self.add(
            "DynamicQuantizeMatMul", states, whole.T, scales.ravel(), "", bias, domain="com.microsoft"
        )

    def _weight(self, name: str) -> NDArray[np.float32]:
        if name not in self._tensors:
            raise UsageError(f"the model has no weights called {name}, so it cannot be used for search.")
        tensor = self._tensors[name]
        return np.concatenate([*tensor.read_rows(8192)]).reshape(tensor.shape)


def _rounded(rows: NDArray[np.float32], largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers, and for each row what to multiply them by."""
    scales = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-12) / np.float32(largest)
    return np.rint(rows / scales).astype(np.int8), scales.astype(np.float32)
