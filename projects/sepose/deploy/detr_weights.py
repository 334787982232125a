"""DETR's published weights, under the names that mmdet's DETR gives them."""

import re

import torch
from torch import Tensor

_RENAMES = (
    (r"^model\.", ""),
    (r"^backbone\.conv_encoder\.model", "backbone"),
    (r"^input_projection", "neck.convs.0.conv"),
    (r"^query_position_embeddings", "query_embedding"),
    (r"^decoder\.layernorm", "decoder.post_norm"),
    (r"self_attn_layer_norm", "norms.0"),
    (r"encoder_attn_layer_norm", "norms.1"),
    (r"^(encoder.*)final_layer_norm", r"\1norms.1"),
    (r"^(decoder.*)final_layer_norm", r"\1norms.2"),
    (r"\.self_attn\.", ".self_attn.attn."),
    (r"\.encoder_attn\.", ".cross_attn.attn."),
    (r"\.fc1\.", ".ffn.layers.0.0."),
    (r"\.fc2\.", ".ffn.layers.1."),
    (r"^class_labels_classifier", "bbox_head.fc_cls"),
    (r"^bbox_predictor\.layers\.0", "bbox_head.reg_ffn.layers.0.0"),
    (r"^bbox_predictor\.layers\.1", "bbox_head.reg_ffn.layers.1"),
    (r"^bbox_predictor\.layers\.2", "bbox_head.fc_reg"),
)


def renamed_for_mmdet(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Rename every weight, and join each attention's query, key and value projections."""
    renamed = {}
    for name, weight in weights.items():
        for old, new in _RENAMES:
            name = re.sub(old, new, name)
        renamed[name] = weight
    for name in [name for name in renamed if ".q_proj." in name]:
        parts = [renamed.pop(name.replace(".q_proj.", f".{role}_proj.")) for role in "qkv"]
        renamed[name.replace(".q_proj.", ".in_proj_")] = torch.cat(parts)
    return renamed
