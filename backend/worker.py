"""The process that Blender talks to. It reads a line of JSON for each request, and writes one per result."""

import json
import os
import queue
import threading
import traceback
from typing import BinaryIO

from .errors import is_gpu_fault, user_message


def main() -> None:
    """Answer requests until standard input closes, or the GPU fails."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # A library that prints must not corrupt a reply.
    lines: queue.Queue[bytes] = queue.Queue()
    # Reading starts before the slow imports, so that Blender never waits on a full pipe.
    threading.Thread(target=_listen, args=(requests, lines), daemon=True).start()
    from .service.handlers import answers
    from .service.protocol import Failure, Success

    def send(reply: Success | Failure) -> None:
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.flush()

    while True:
        line = lines.get()
        try:
            for reply in answers(json.loads(line)):
                send(reply)
        except Exception as error:  # The worker outlives a failed request.
            if not (words := user_message(error)):
                traceback.print_exc()
            fatal = is_gpu_fault(error)
            send(
                {"error": words or f"The worker failed with {type(error).__name__}: {error}", "fatal": fatal}
            )
            if fatal:
                os._exit(1)  # Cleaning up would call the broken device.


def _listen(requests: BinaryIO, lines: queue.Queue[bytes]) -> None:
    for line in requests:
        lines.put(line)
    os._exit(0)  # Blender has gone; stop even in the middle of a job.


if __name__ == "__main__":
    main()
