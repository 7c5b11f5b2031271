"""In a module of its own, which a decoder's process can import quickly."""

import os
import signal


def die_on_poison(data):
    if data == b"poison":
        os.kill(os.getpid(), signal.SIGKILL)
    return data.upper()
