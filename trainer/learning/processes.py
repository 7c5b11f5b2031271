"""Starting the loop in one process for each GPU, or in several on the CPU."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch.multiprocessing.spawn import ProcessExitedException, ProcessRaisedException, spawn

from infra.errors import FashionDNAError, one_line
from pipeline.engines.hardware import usable_cores
from trainer.learning.loop import Job, run_loop


def run_job(job: Job) -> None:
    processes, gpus = job.options.processes, torch.cuda.device_count()
    if processes > gpus > 0:
        raise FashionDNAError(f"--processes {processes} needs a GPU for each, and there are {gpus}")
    if processes == 1:
        try:
            return run_loop(job, on_gpu=gpus > 0)
        except torch.OutOfMemoryError:
            raise FashionDNAError("the GPU ran out of memory: lower --batch-size") from None
    torch.cuda.empty_cache()  # of the engine that encoded the photos, on the first process's GPU
    with TemporaryDirectory(dir=job.checkpoint.parent) as meeting:
        try:
            spawn(_process, (job, gpus > 0, Path(meeting, "store")), processes)  # type: ignore[no-untyped-call]
        except ProcessRaisedException as error:
            raise FashionDNAError(
                f"a training process failed: {str(error).strip().splitlines()[-1]}"
            ) from None
        except ProcessExitedException as error:
            raise FashionDNAError(f"a training process died: {one_line(error)}") from None
    return None


def _process(rank: int, job: Job, on_gpu: bool, meeting: Path) -> None:
    processes = job.options.processes
    threads = max(usable_cores() // processes, 1)
    os.environ.update(
        RANK=str(rank),
        LOCAL_RANK=str(rank),
        WORLD_SIZE=str(processes),
        LOCAL_WORLD_SIZE=str(processes),
        OMP_NUM_THREADS=str(threads),
    )
    torch.set_num_threads(threads)
    # The processes meet through a file and talk over loopback, so no port is open to the network.
    for setting in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
        os.environ.setdefault(setting, "lo" if Path("/sys/class/net/lo").exists() else "lo0")
    backend = "nccl" if on_gpu else "gloo"
    torch.distributed.init_process_group(backend, meeting.as_uri(), world_size=processes, rank=rank)
    run_loop(job, on_gpu)
