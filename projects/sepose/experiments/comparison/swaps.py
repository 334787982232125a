"""One checkpoint as it is, with GDPE, and with box snapping."""

from pathlib import Path

from sepose.experiments.shared.contenders import Entry
from sepose.loading.configs import read_config
from sepose.swapping.codec import gdpe_applies
from sepose.swapping.swap import swap


def swapped_entries(
    config: str, checkpoint: str, folder: Path, crops: int, overwrite: bool
) -> list[Entry]:
    """Write each swap that suits `config` in `folder`, and list them after the original."""
    swaps: dict[str, dict] = {"steady": {"steady": True}}
    if gdpe_applies(read_config(config, import_modules=False)):
        swaps = {"gdpe": {}, **swaps}
    if crops != 1:
        swaps[f"steady_{crops}_crops"] = {"steady": True, "crops": crops}
    entries = [Entry("stock", config, checkpoint)]
    for name, options in swaps.items():
        written = swap(config, folder / f"{name}.py", overwrite=overwrite, **options)
        entries.append(Entry(name, written, checkpoint))
    return entries
