"""Converts a SmolLM2 model from Hugging Face to an 8-bit GGUF file: python convert.py REPOSITORY OUTPUT"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 (teaches NumPy to read bfloat16)
import numpy as np
from huggingface_hub import snapshot_download
from safetensors import safe_open

Q8 = gguf.GGMLQuantizationType.Q8_0


def add_architecture(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)


def add_tokenizer(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    ids = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def interleave(weights, heads):
    """Hugging Face stores the two halves of each rotary pair apart, and llama.cpp side by side."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_weights(writer, folder, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(folder / "model.safetensors", framework="numpy") as tensors:
        for source in tensors.keys():
            weights = tensors.get_tensor(source).astype(np.float32)
            if source.endswith("q_proj.weight"):
                weights = interleave(weights, config["num_attention_heads"])
            if source.endswith("k_proj.weight"):
                weights = interleave(weights, config["num_key_value_heads"])
            name = names.get_name(source, try_suffixes=(".weight",))
            if weights.ndim == 1:
                writer.add_tensor(name, weights)
            else:
                writer.add_tensor(name, gguf.quants.quantize(weights, Q8), raw_dtype=Q8)


def main(repository, output):
    folder = Path(snapshot_download(repository, allow_patterns=["*.json", "model.safetensors"]))
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    unfinished = Path(f"{output}.part")
    writer = gguf.GGUFWriter(unfinished, "llama")
    writer.add_name(repository.split("/")[-1])
    add_architecture(writer, config)
    add_tokenizer(writer, folder)
    add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.rename(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
