"""The shipped configs, shrunk until they train in a moment."""

from sepose.loading.configs import read_config
from sepose.loading.data_paths import PHASES, dataset_configs, move_data_root


def reduced(name, data, work):
    cfg = read_config(name)
    move_data_root(cfg, data)
    cfg.work_dir, cfg.log_level = str(work), "WARNING"
    backbone, head = cfg.model.backbone, cfg.model.head
    encoder, is_hrnet = backbone.frame_encoder, backbone.frame_encoder.type == "HRNet"
    sizes = {"input_size": (64, 64), "heatmap_size": (16, 16) if is_hrnet else (7, 7)}
    encoder.init_cfg = None
    if is_hrnet:
        for stage in encoder.extra.values():
            stage.update(num_modules=1, num_blocks=(1,) * stage.num_branches)
    else:
        encoder.update(depth=18, stem_channels=8, base_channels=8)
        head.update(in_channels=64, deconv_channels=16)
    if backbone.transformer:
        small = (
            {"map_size": (16, 16)}
            if is_hrnet
            else {"channels": 64, "map_size": (2, 2), "width": 32}
        )
        backbone.transformer.update(small, depth=1, heads=2, head_width=8, mlp_width=16)
    if head.lifter and head.lifter.type != "MartinezLifter":
        head.lifter.update(channels=(8, 8, 8), widths=(16, 16))
    head.decoder.update(sizes)
    for phase in PHASES:
        loader = cfg[f"{phase}_dataloader"]
        loader.update(batch_size=2, num_workers=0)
        loader.dataset.indices = 4
        for dataset in dataset_configs(cfg, phase):
            if "skip" in dataset:
                dataset["skip"] = 0
        for step in loader.dataset.pipeline:
            if "input_size" in step:
                step.input_size = sizes["input_size"]
            if "encoder" in step:
                step.encoder.update(sizes)
    return cfg
