from sepose.experiments.demo import run_demo


def test_a_short_demo_learns_the_figure_and_only_ours_is_equivariant(shallow, tmp_path):
    short = {"train_cfg.max_epochs": 6, "train_dataloader.batch_size": 8}
    metrics = run_demo(tmp_path, 200, 12, short)
    assert min(model["PCK"] for model in metrics.values()) > 0.7
    assert metrics["SEPose"]["EE/circular(1-8)/mean"] < 0.001
    assert metrics["Stock"]["EE/circular(1-8)/mean"] > 0.3
    assert {"ee_curve.png", "predictions.png", "metrics.json"} <= {
        p.name for p in tmp_path.iterdir()
    }
