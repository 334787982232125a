"""The CPU time of quick commands, from start to exit, over that of importing torch and MMEngine."""

import resource
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from statistics import median

from sepose.motion.skeleton import COCO_JOINTS

ROUNDS, FRAMES = 5, 300


def cpu_seconds(script: str, folder: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    commands = ("sepose --help", "egostan --help", "sepose convert . --export dlc --overwrite")
    scripts = {"import torch, mmengine": "import torch, mmengine"}
    for command in commands:
        program, *arguments = command.split()
        scripts[command] = f"from {program}.cli import main; main({arguments})"
    with tempfile.TemporaryDirectory() as folder:
        rows = (f"{n},{n / 30},0,{joint},1,2,0.9\n" for n in range(FRAMES) for joint in COCO_JOINTS)
        header = "frame,time,person,keypoint,x,y,score\n"
        Path(folder, "keypoints.csv").write_text(header + "".join(rows))
        rounds = [[cpu_seconds(s, folder) for s in scripts.values()] for _ in range(ROUNDS)]
    for index, name in enumerate(scripts):
        seconds, ratio = median(r[index] for r in rounds), median(r[index] / r[0] for r in rounds)
        print(f"{name:45}{seconds:6.2f} s{ratio:7.2f}")


if __name__ == "__main__":
    ArgumentParser(description=__doc__).parse_args()
    main()
