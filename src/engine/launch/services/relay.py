"""Runs in a sandbox, and forwards connections from the socket on its stdin to a port inside.

This is how lessoncheck reaches a service whose loopback is not its own. Argument: the port.
"""

import contextlib
import socket
import sys
import threading


def pump(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def join(outside: socket.socket) -> None:
    address = ("localhost", int(sys.argv[1]))
    with contextlib.suppress(OSError), outside, socket.create_connection(address) as inside:
        threading.Thread(target=pump, args=(outside, inside)).start()
        pump(inside, outside)


listener = socket.socket(fileno=0)
while True:
    threading.Thread(target=join, args=(listener.accept()[0],)).start()
