"""Gives one shell step a terminal, and types the answers that its block shows when a program asks.

It prints the names of two terminals, for stdout and for stderr, and goes on in the background. It
passes on what is printed there until bash writes the token and `end` to each.
"""

import os
import pty
import re
import select
import sys
import termios
import time

SECONDS_BETWEEN_LOOKS = 0.01
# A program that polls for input cannot be seen to wait. It is assumed to be waiting after this much
# silence, with or without a prompt.
SECONDS_AT_A_PROMPT = 1.0
SECONDS_WITH_NO_PROMPT = 5.0
CURSOR_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|.*\r")
QUESTION = re.compile(r"[?？]|[:：>]\s*$")
END_OF_INPUT = b"\x04"


class Terminal:
    def __init__(self, stream: int) -> None:
        self.stream, self.line, self.has_ended = stream, b"", False
        self.screen, self.device = pty.openpty()
        settings = termios.tcgetattr(self.device)
        settings[1] &= ~termios.ONLCR
        termios.tcsetattr(self.device, termios.TCSANOW, settings)
        os.set_blocking(self.device, False)

    def fileno(self) -> int:
        return self.screen

    def pass_on(self, end: bytes) -> int:
        """Forwards the complete lines that were printed. Returns how many there were."""
        text, mark, _ = (self.line + os.read(self.screen, 1 << 16)).partition(end)
        self.has_ended = bool(mark)
        length = len(text) if mark else text.rfind(b"\n") + 1
        self.write(re.sub(rb"\r+\n", b"\n", text[:length]))
        self.line = text[length:]
        return text.count(b"\n")

    def write(self, data: bytes) -> None:
        while data:
            data = data[os.write(self.stream, data) :]

    def is_being_read(self) -> bool:
        """On Linux, a read of no bytes fails if another read is waiting."""
        try:
            return bool(os.read(self.device, 0))
        except BlockingIOError:
            return True

    def has(self, mode: int) -> bool:
        return bool(termios.tcgetattr(self.device)[3] & mode)


class Typist:
    def __init__(self, transcript: str, token: str) -> None:
        self.token, self.out, self.errors = token, Terminal(88), Terminal(89)
        # The block's lines after the last answer, and how many lines were printed since then.
        self.lines, self.printed = transcript.splitlines(), 0
        # An answer is typed and Enter is not yet pressed: a program may want one key, or a line.
        self.has_typed = False
        self.events: set[str] = set()

    def serve(self, shell: int) -> None:
        last_sign = time.monotonic()
        while terminals := [it for it in (self.out, self.errors) if not it.has_ended]:
            ready = select.select(terminals, [], [], SECONDS_BETWEEN_LOOKS)[0]
            for terminal in ready:
                lines = terminal.pass_on(f"{self.token}end".encode())
                self.printed += lines
                self.has_typed &= not lines
            # This fails once the shell is gone.
            os.kill(shell, 0)
            if ready or self.act(time.monotonic() - last_sign):
                last_sign = time.monotonic()
        for event in self.events:
            self.out.write(f"{self.token}{event.encode().hex()} 30\n".encode())

    def act(self, silence: float) -> bool:
        """Types something if a program waits for it. Returns whether it did."""
        has_prompt = bool(self.out.line or self.errors.line)
        # A line editor reads key by key, and does so only while it waits.
        is_sure = self.out.is_being_read() or (has_prompt and not self.out.has(termios.ICANON))
        patience = SECONDS_AT_A_PROMPT if has_prompt else SECONDS_WITH_NO_PROMPT
        if not is_sure and silence < patience and not (self.has_typed and silence > 0.1):
            return False
        # The prompt may have been printed just before the wait was seen.
        if select.select([self.out, self.errors], [], [], 0)[0]:
            return False
        if self.has_typed:
            self.has_typed = False
            os.write(self.out.screen, b"\r")
            return True
        # The answer is shown on stdout, so its question goes there too.
        self.out.line, self.errors.line = self.out.line + self.errors.line, b""
        prompt = CURSOR_CODES.sub("", self.out.line.decode(errors="replace"))
        is_secret = self.out.has(termios.ICANON) and not self.out.has(termios.ECHO)
        answer = None if is_secret else self.answer(prompt)
        if answer is None or not is_sure or not prompt.strip():
            self.events.add("unanswered")
        if answer is None:
            os.write(self.out.screen, END_OF_INPUT)
        else:
            self.events.add("answered")
            self.has_typed = bool(answer)
            os.write(self.out.screen, answer.encode() or b"\r")
        return True

    def answer(self, prompt: str) -> "str | None":
        """The answer to type: the rest of the block's next line that starts with the prompt.

        With no prompt, it is the whole line of the block that the output has reached.
        """
        fitting = (
            place
            for place, line in enumerate(self.lines)
            if line.startswith(prompt) or line == prompt.rstrip()
        )
        # The block's last line is never typed. Otherwise a command that only reads its input would
        # match any block.
        due = self.printed if self.printed + 1 < len(self.lines) else None
        place = next(fitting, None) if prompt.strip() else due
        if place is None:
            return None
        answer = self.lines[place][len(prompt) :]
        is_asked_for = prompt.strip() or (place and QUESTION.search(self.lines[place - 1]))
        if answer and not is_asked_for and answer not in "\n".join(self.lines[place + 1 :]):
            self.events.add("guessed")
        # Count from -1, since the line break after the answer is still to be printed.
        self.lines, self.printed = self.lines[place + 1 :], -1
        return answer


def main(transcript_file: str, token: str, shell: str) -> None:
    with open(transcript_file, encoding="utf-8") as file:
        typist = Typist(file.read(), token)
    print(os.ttyname(typist.out.device), os.ttyname(typist.errors.device), flush=True)
    if os.fork() == 0:
        # In its own session, the typist is not one of the page's jobs and gets no interrupt.
        os.setsid()
        os.close(1)
        typist.serve(int(shell))


main(*sys.argv[1:])
