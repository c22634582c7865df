import json
import math

import numpy as np
import pytest

import ramify
from ramify.models.encoder import load_encoder
from ramify.models.weights.encoder_graph import check_encoder, convert_encoder

WORDS = ["[UNK]", "[PAD]", "red", "fox", "blue", "jay"]
WIDTH, HEADS = 32, 4


def write_model(folder, family, first_token):
    """A random model of two layers, and a function that runs it in plain NumPy."""
    draw, weights = np.random.default_rng(1), {}

    def part(name, *shape):
        weights[f"{name}.weight"] = draw.normal(size=shape) / math.sqrt(shape[-1]) + (len(shape) == 1)
        weights[f"{name}.bias"] = draw.normal(size=shape[0]) / 10

    for name, rows in (("word", len(WORDS)), ("position", 20), ("token_type", 2)):
        part(f"embeddings.{name}_embeddings", rows, WIDTH)
    part("embeddings.LayerNorm", WIDTH)
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            part(f"{layer}.attention.{name}", WIDTH, WIDTH)
        part(f"{layer}.intermediate.dense", 64, WIDTH)
        part(f"{layer}.output.dense", WIDTH, 64)
        part(f"{layer}.attention.output.LayerNorm", WIDTH)
        part(f"{layer}.output.LayerNorm", WIDTH)
    header, content = {}, b""
    for name, values in weights.items():
        start, content = len(content), content + values.astype("<f4").tobytes()
        header[name] = {"dtype": "F32", "shape": values.shape, "data_offsets": [start, len(content)]}
    text = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(len(text).to_bytes(8, "little") + text + content)
    (folder / "1_Pooling").mkdir()
    files = {
        "config.json": {
            **{"model_type": family, "hidden_act": "gelu", "layer_norm_eps": 1e-12, "pad_token_id": 1},
            **{"num_hidden_layers": 2, "num_attention_heads": HEADS, "max_position_embeddings": 20},
        },
        "1_Pooling/config.json": {"pooling_mode_cls_token": first_token},
        "tokenizer.json": {
            **{"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}},
            "model": {
                "type": "WordLevel",
                "vocab": {w: n for n, w in enumerate(WORDS)},
                "unk_token": "[UNK]",
            },
        },
    }
    for name, value in files.items():
        (folder / name).write_text(json.dumps(value))

    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    def run(text):
        tokens = [WORDS.index(word) for word in text.split()]
        rows = {"word": tokens, "position": np.arange(len(tokens)) + 2 * (family != "bert"), "token_type": 0}
        x = norm(
            sum(weights[f"embeddings.{n}_embeddings.weight"][at] for n, at in rows.items()), "embeddings"
        )
        for layer in ("encoder.layer.0", "encoder.layer.1"):
            q, k, v = (
                dense(x, f"{layer}.attention.self.{name}").reshape(len(x), HEADS, -1).swapaxes(0, 1)
                for name in ("query", "key", "value")
            )
            odds = np.exp(q @ k.swapaxes(1, 2) / math.sqrt(WIDTH / HEADS))
            mixed = (odds / odds.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(x.shape)
            x = norm(x + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
            wide = dense(x, f"{layer}.intermediate.dense")
            wide = wide * (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
            x = norm(x + dense(wide, f"{layer}.output.dense"), f"{layer}.output")
        vector = x[0] if first_token else x.mean(0)
        return vector / np.linalg.norm(vector)

    return run


@pytest.mark.parametrize(("family", "first_token"), [("bert", False), ("xlm-roberta", True)])
def test_the_converted_model_computes_what_its_weights_say(family, first_token, tmp_path):
    plain = write_model(tmp_path, family, first_token)
    check_encoder(tmp_path, "a/b")
    convert_encoder(tmp_path, tmp_path / "b.onnx", "a/b")
    encoder = load_encoder(str(tmp_path / "b.onnx"), "embed")
    texts = ["red fox", "fox red", "blue jay red fox fox", "jay", "red " * 500]
    vectors = encoder.embed(texts)
    assert all(vector @ plain(text) > 0.998 for vector, text in zip(vectors[:4], texts, strict=False))
    assert vectors[0] @ plain(texts[1]) < 0.99 and (encoder.embed(texts[2:3]) == vectors[2]).all()


def test_what_is_no_encoder_is_refused_with_the_cure(tmp_path):
    write_model(tmp_path, "llama", False)
    with pytest.raises(ramify.UsageError, match="BERT or XLM-RoBERTa family"):
        check_encoder(tmp_path, "a/b")
    with pytest.raises(ramify.ModelError, match="missing or damaged"):
        load_encoder(str(tmp_path / "absent.onnx"), "embed")
    with pytest.raises(ramify.UsageError, match="OWNER/REPO"):
        load_encoder("what is this", "embed")
