import pytest

from sepose import InputError, load_model
from sepose.loading.configs import read_config
from sepose.loading.model_checks import check_model


def test_another_warp_than_the_decoders_suits_training_only():
    cfg = read_config("demo_sepose")
    model = load_model(cfg)
    for loader in (cfg.train_dataloader, cfg.test_dataloader):
        (crop,) = (step for step in loader.dataset.pipeline if step.type == "TopdownAffine")
        crop.use_udp = True
    check_model(model, cfg, ["train"])
    with pytest.raises(InputError, match=r"the test pipeline has .* use_udp=True, but"):
        check_model(model, cfg, ["test"])
