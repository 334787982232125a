"""The paper's rows: for each, its name, our config, and the figures that the paper prints."""

from typing import NamedTuple


class Row(NamedTuple):
    """`mpii` and `coco` hold the paper's figures in the order of the table's columns."""

    name: str
    config: str
    mpii: tuple[float, ...] = ()
    coco: tuple[float, ...] = ()


class Table(NamedTuple):
    """`columns` names the paper's figures. Its accuracy is PCKh on MPII, and AP on COCO."""

    title: str
    columns: tuple[str, ...]
    rows: tuple[Row, ...]


TABLES = {
    1: Table(
        "A transformer, with and without flip test",
        ("EE (1,1)",),
        (
            Row("ViTPose-B", "vitpose", coco=(1.267,)),
            Row("ViTPose-B, flip test", "vitpose_flip", coco=(0.927,)),
            Row("Ours", "ours", coco=(0.033,)),
        ),
    ),
    2: Table(
        "Methods",
        ("accuracy", "EE (1,1)"),
        (
            Row("SimpleBaseline", "simple", (87.741, 1.686), (68.0, 1.073)),
            Row("LPF", "lpf", (88.049, 1.642), (68.2, 1.014)),
            Row("DARK", "dark", (88.030, 1.082), (68.7, 0.639)),
            Row("APS U-Net", "aps_unet", (86.256, 1.336), (66.7, 0.894)),
            Row("Ours", "ours", (88.171, 0.113), (69.2, 0.033)),
            Row("Ours, exactly as written", "as_written"),
            Row("Ours, tapered", "tapered"),
        ),
    ),
    3: Table(
        "Ablations",
        ("accuracy", "EE (1,1)"),
        (
            Row("None", "simple", (87.741, 1.686)),
            Row("APS", "ablation_aps", (87.164, 1.244)),
            Row("APS, SSP", "ablation_aps_ssp", (87.653, 1.140)),
            Row("APS, GDPE", "ablation_aps_gdpe", (87.689, 1.243)),
            Row("APS, SSP, GDPE", "ours", (88.171, 0.113)),
        ),
    ),
    4: Table(
        "Decoders, on one checkpoint",
        ("accuracy", "EE (1,1)", "EE (3,3)", "EE (5,5)"),
        (
            Row("Argmax + ¼", "decoder_argmax", (87.653, 1.140, 1.227, 1.452)),
            Row("DARK", "decoder_dark", (88.087, 0.170, 0.261, 0.513)),
            Row("UDP", "decoder_udp", (88.163, 0.148, 0.239, 0.514)),
            Row("GDPE, equation 9", "decoder_newton", (88.171, 0.113, 0.176, 0.359)),
            Row("GDPE, our default", "decoder_gdpe"),
        ),
    ),
    5: Table(
        "Seconds for 1,000 crops",
        ("seconds",),
        (
            Row("Network: SimpleBaseline", "simple", (9.95,)),
            Row("Network: LPF", "lpf", (9.38,)),
            Row("Network: DARK", "dark", (9.80,)),
            Row("Network: APS U-Net", "aps_unet", (11.45,)),
            Row("Network: ours", "ours", (19.46,)),
            Row("Decoder: argmax + ¼", "decoder_argmax", (14.95,)),
            Row("Decoder: DARK", "decoder_dark", (45.39,)),
            Row("Decoder: UDP", "decoder_udp"),
            Row("Decoder: GDPE, equation 9", "decoder_newton", (82.26,)),
            Row("Decoder: GDPE, our default", "decoder_gdpe"),
        ),
    ),
    6: Table(
        "A detector's boxes",
        ("labelled", "detected", "gap"),
        (
            Row("DARK", "dark", (88.030, 84.457, 3.573)),
            Row("Ours", "ours", (88.171, 85.496, 2.675)),
        ),
    ),
}
