"""How many of MMPose's heatmap configs `swap --equivariant` converts, and why it refuses the rest.

One config is swapped for each kind of network, and stands for its other depths and widths. A swap
rolls an input, and checks the output of every layer.
"""

import re
import tempfile
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path

from tqdm import tqdm

from sepose import InputError, swap
from sepose.loading.configs import MMPOSE_CONFIGS, read_config, type_name


def outcome(file: Path, known: dict[str, str]) -> str:
    model = read_config(file, import_modules=False).model
    codec = model.head.get("decoder", {})
    parts = [type_name(model.get(part)) for part in ("backbone", "neck", "head")]
    upsampling = model.backbone.get("extra", {}).get("upsample")
    # Whether the usual stride divides the crop, and whether a further pool by 4 does.
    spare = [any(side % n for side in codec.get("input_size", ())) for n in (32, 128)]
    network = repr([parts, upsampling, spare, codec.get("heatmap_type")])
    if network not in known:
        with tempfile.TemporaryDirectory() as folder:
            try:
                swap(file, Path(folder, "new.py"), equivariant=True)
                known[network] = "converts"
            except InputError as error:
                known[network] = str(error).removeprefix(f"{file}: ").partition(". `")[0]
    return f"{type_name(model.backbone)}: {known[network]}"


def main() -> None:
    files = sorted(MMPOSE_CONFIGS.glob("[!_]*/**/*.py"), reverse=True)  # most small ones first
    files = [file for file in files if re.search(b"MSRAHeatmap|UDPHeatmap", file.read_bytes())]
    counts: Counter[str] = Counter()
    known: dict[str, str] = {}
    for file in tqdm(files, mininterval=10):
        try:
            counts[outcome(file, known)] += 1
        except InputError as error:
            counts[str(error).removeprefix(f"{file}: ")] += 1
    for what, count in sorted(counts.items()):
        print(f"{count:4} {what}")
    converted = sum(count for what, count in counts.items() if what.endswith(": converts"))
    print(f"{converted} of {len(files)} configs convert. They hold {len(known)} kinds of network")


if __name__ == "__main__":
    ArgumentParser(description=__doc__).parse_args()
    main()
