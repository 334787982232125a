"""Write a config that adds the GDPE codec and EE to one that you have."""

from argparse import ArgumentParser, Namespace

from sepose.files import command_line
from sepose.loading.configs import read_config
from sepose.swapping import swap


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("config", help="a config file, or the name of one in the MMPose wheel")
    add("-o", "--output", required=True, metavar="NEW.py")
    add(
        "--steady",
        action="store_true",
        help="also lock the crop to the picture; suits any top-down model, untrained",
    )
    add("--crops", type=int, default=1, metavar="N", help="with --steady, combine N shifted crops")
    add(
        "--equivariant",
        action="store_true",
        help="also use APS throughout a CNN, which is then fine-tuned",
    )
    add("--taper", action="store_true", help="with --equivariant, favour real shifts over circular")
    add("--checkpoint", metavar="FILE", help="the weights that --equivariant fine-tunes")
    add("--overwrite", action="store_true", help="replace NEW.py if it exists")


def run(options: Namespace) -> None:
    output = swap(
        options.config,
        options.output,
        steady=options.steady,
        crops=options.crops,
        equivariant=options.equivariant,
        taper=options.taper,
        checkpoint=options.checkpoint,
        overwrite=options.overwrite,
    )
    quoted = command_line(output)
    if options.equivariant:
        start = read_config(output, import_modules=False).load_from
        print(f"Wrote {output}. Fine-tune it from {start} before use:\n  sepose train {quoted}")
    else:
        print(f"Wrote {output}. The old checkpoint fits it:\n  sepose test {quoted} CHECKPOINT")
