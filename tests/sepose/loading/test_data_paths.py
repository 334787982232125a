import pytest
from mmengine.config import Config

from sepose import InputError
from sepose.loading.configs import read_config
from sepose.loading.data_paths import dataset_configs, do_without_absent_files, move_data_root
from tests.support import MMPOSE_FILES

STOCK = MMPOSE_FILES / "configs/body_2d_keypoint/topdown_heatmap/coco"


@pytest.mark.parametrize(
    "config", ["sepose_res50_coco", STOCK / "td-hm_res50_8xb64-210e_coco-256x192.py"]
)
def test_every_loader_and_evaluator_moves(config, tmp_path):
    cfg = read_config(config)
    move_data_root(cfg, tmp_path)
    assert "data/coco" not in cfg.pretty_text
    assert cfg.test_dataloader.dataset.ann_file == "annotations/person_keypoints_val2017.json"
    assert cfg.test_dataloader.dataset.bbox_file.startswith(f"{tmp_path}/person_detection_results/")
    assert cfg.val_evaluator.ann_file == f"{tmp_path}/annotations/person_keypoints_val2017.json"


def test_a_folder_inside_the_old_root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data/coco/small").mkdir(parents=True)
    cfg = read_config("sepose_res50_coco")
    move_data_root(cfg, "data/coco/small")
    assert cfg.test_dataloader.dataset.data_root == f"{tmp_path}/data/coco/small"


def test_several_roots_keep_their_places_under_the_folder(tmp_path):
    combined = {"datasets": [{"data_root": "data/coco/"}, {"dataset": {"data_root": "data/aic"}}]}
    cfg = Config({"train_dataloader": {"dataset": combined}})
    move_data_root(cfg, tmp_path)
    roots = [dataset["data_root"] for dataset in dataset_configs(cfg, "train")]
    assert roots == [f"{tmp_path}/coco", f"{tmp_path}/aic"]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="nowhere: no such data folder"):
        move_data_root(read_config("sepose_res50_coco"), tmp_path / "nowhere")


def test_head_boxes_are_used_only_where_present(tmp_path):
    def evaluator():
        cfg = read_config("sepose_res50_mpii")
        move_data_root(cfg, tmp_path)
        do_without_absent_files(cfg, ["val"])
        return cfg.val_evaluator, cfg.default_hooks.checkpoint.save_best

    (metric,), best = evaluator()
    assert (metric["type"], best) == ("PCKAccuracy", "box-normalised/PCK")
    (tmp_path / "annotations").mkdir()
    (tmp_path / "annotations/mpii_gt_val.mat").touch()
    assert evaluator() == ({"type": "MpiiPCKAccuracy"}, "PCK")
