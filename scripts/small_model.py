"""Downloads SmolLM2-135M-Instruct from its makers, and writes it as the GGUF file that llama-server reads.

scripts/test-agents.sh runs this with gguf and huggingface_hub installed. Its argument is the file to write.
"""

import json
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

# By name, since the type checker runs without them.
gguf, hub, numpy = map(import_module, ("gguf", "huggingface_hub", "numpy"))

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ["config.json", "tokenizer.json", "model.safetensors"]


def convert(source: Path, target: str) -> None:
    config, tokenizer = (json.loads((source / name).read_bytes()) for name in FILES[:2])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    _add_vocabulary(writer, config, tokenizer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in _tensors(source / FILES[2]).items():
        if count := heads.get(name.split(".")[-2]):  # llama.cpp pairs a head's dimensions differently.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, (".weight",)), gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_vocabulary(writer: Any, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    numbers = tokenizer["model"]["vocab"]
    special = {it["content"] for it in tokenizer["added_tokens"]}
    tokens = sorted(numbers, key=numbers.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if it in special else gguf.TokenType.NORMAL for it in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _tensors(file: Path) -> dict[str, Any]:
    """The file's bfloat16 tensors, each of which is the upper half of a float32."""
    data = memoryview(file.read_bytes())
    start = 8 + int.from_bytes(data[:8], "little")
    found = {}
    for name, about in json.loads(bytes(data[8:start])).items():
        if name != "__metadata__":
            assert about["dtype"] == "BF16"
            begin, end = about["data_offsets"]
            halves = numpy.frombuffer(data[start + begin : start + end], "<u2")
            found[name] = (halves.astype("<u4") << 16).view("<f4").reshape(about["shape"])
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        convert(Path(hub.snapshot_download(MODEL, allow_patterns=FILES, local_dir=folder)), sys.argv[1])
