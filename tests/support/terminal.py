"""An interactive shell on a terminal of its own."""

import fcntl
import os
import pty
import re
import select
import termios

from . import linux


class Terminal:
    def __init__(self, node):
        self.fd, inner = pty.openpty()
        self.unread = ""
        self.shell = node.spawn(
            *["bash", "--norc", "--noediting", "-i"],
            env={"PS1": "outer> ", "HISTFILE": ""},
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **dict.fromkeys(["stdin", "stdout", "stderr"], inner),
        )
        os.close(inner)
        self.expect("outer> ")

    def type(self, keys, until):
        os.write(self.fd, keys.encode())
        return self.expect(until)

    def expect(self, pattern):
        while not (match := re.search(pattern, self.unread, re.DOTALL)):
            assert select.select([self.fd], [], [], linux.PATIENCE)[0], (pattern, self.unread)
            self.unread += os.read(self.fd, 4096).decode()
        seen, self.unread = self.unread[: match.end()], self.unread[match.end():]
        return seen

    def status(self):
        return int(re.search(r"=(\d+)", self.type("echo =$?\n", r"=\d+\s+outer> "))[1])
