"""Processes that have imported none of our code and none of OpenMMLab's, without the wait.

A new interpreter spends most of its start on the libraries below. Here a server imports them once,
and each process is a fork of it. This module must import nothing else that is large.
"""

import gc
import multiprocessing
import os
import runpy
import sys
import tempfile
from pathlib import Path

SERVER = multiprocessing.get_context("forkserver")
SERVER.set_forkserver_preload(
    [
        "matplotlib.pyplot",
        "pytest",  # a fork imports the parent's main script again
        "scipy.io",
        "scipy.signal",
        "torch._dynamo",
        "torch.distributed.optim",
        "torchvision",
    ]
)


def forked(*arguments, cwd=".", environments=({},), status=0):
    """Run what `python *arguments` would, once in each of `environments` and all at the same time.

    The arguments start with a script, or with `-c`, or with `-I -c` to keep `cwd` off the path.
    Each process must exit with `status`. Returns what they printed.
    """
    words = [str(argument) for argument in arguments]
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        processes = [
            SERVER.Process(target=_run, args=(words, cwd, os.environ | added, outputs))
            for added in environments
        ]
        try:
            for process in processes:
                process.start()
            for process in processes:
                process.join(timeout=600)  # one whose partner has died would wait far longer
            printed, errors = (path.read_text() for path in outputs)
            statuses = {process.exitcode for process in processes}
            assert statuses == {status}, f"{statuses}\n{printed[-2000:]}{errors[-4000:]}"
        finally:
            for process in processes:
                if process.is_alive():
                    process.kill()
    return printed


def _run(words, cwd, environment, outputs):
    gc.freeze()
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    assert not {"mmengine", "sepose"} & sys.modules.keys()
    multiprocessing.set_start_method(None, force=True)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    if words[0] == "-I":
        del words[0]
    else:
        sys.path.insert(0, os.getcwd() if words[0] == "-c" else os.path.dirname(words[0]))
    if words[0] == "-c":
        code, sys.argv = words.pop(1), words
        exec(code, {"__name__": "__main__"})
    else:
        sys.argv = words
        runpy.run_path(words[0], run_name="__main__")
