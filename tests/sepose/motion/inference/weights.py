"""A thin DETR with random weights, named as the published ones are."""

import numpy as np
from safetensors.numpy import save_file

WIDTH = 32


def write_thin_detr(path):
    """Every query leans toward the class of people."""
    random, weights = np.random.default_rng(0), {}

    def layer(name, *shape, bias=True):
        weights[f"{name}.weight"] = random.normal(0, np.prod(shape[1:]) ** -0.5, shape)
        if bias:
            weights[f"{name}.bias"] = random.normal(0, 0.1, shape[0])

    def norm(name, width, *statistics):
        for part in ("weight", *statistics):
            weights[f"{name}.{part}"] = random.uniform(0.7, 1.3, width)
        weights[f"{name}.bias"] = random.normal(0, 0.1, width)

    def conv(block, conv_name, norm_name, outputs, inputs, side):
        block = f"model.backbone.conv_encoder.model.{block}"
        layer(block + conv_name, outputs, inputs, side, side, bias=False)
        norm(block + norm_name, outputs, "running_mean", "running_var")
        weights[f"{block}{norm_name}.running_mean"] -= 1

    conv("", "conv1", "bn1", inputs := 2, 3, 7)
    for stage, depth in enumerate((3, 4, 6, 3), 1):
        width = 2**stage
        conv(f"layer{stage}.0.", "downsample.0", "downsample.1", 4 * width, inputs, 1)
        for block in (f"layer{stage}.{index}." for index in range(depth)):
            conv(block, "conv1", "bn1", width, inputs, 1)
            conv(block, "conv2", "bn2", width, width, 3)
            conv(block, "conv3", "bn3", inputs := 4 * width, width, 1)
    layer("model.input_projection", WIDTH, inputs, 1, 1)
    for half, attentions in (("encoder", ["self"]), ("decoder", ["self", "encoder"])):
        for block in (f"model.{half}.layers.{index}" for index in range(2)):
            for kind in attentions:
                for role in ("q", "k", "v", "out"):
                    layer(f"{block}.{kind}_attn.{role}_proj", WIDTH, WIDTH)
                norm(f"{block}.{kind}_attn_layer_norm", WIDTH)
            layer(f"{block}.fc1", 24, WIDTH)
            layer(f"{block}.fc2", WIDTH, 24)
            norm(f"{block}.final_layer_norm", WIDTH)
    norm("model.decoder.layernorm", WIDTH)
    weights["model.query_position_embeddings.weight"] = random.normal(0, 9, (12, WIDTH))
    for index, outputs in enumerate((WIDTH, WIDTH, 4)):
        layer(f"bbox_predictor.layers.{index}", outputs, WIDTH)
    layer("class_labels_classifier", 3, WIDTH)
    weights["class_labels_classifier.bias"][1] += 4
    save_file({name: values.astype(np.float32) for name, values in weights.items()}, path)
