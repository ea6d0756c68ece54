"""An Othello engine, with rules of its own, that plays the first legal cell or misbehaves to order.

Usage: fake_engine.py [BEHAVIOUR [DISCS [FOLDER]]]. It misbehaves once the board has that many discs. In the
folder it starts a child that never ends, and leaves an empty file named for each of the two processes.
"""

import os
import signal
import sys
import time

behaviour, discs, folder = (*sys.argv[1:], *("sound", "0", "")[len(sys.argv) - 1 :])[:3]
board, size = {}, 0


def flips(colour, row, column):
    if (row, column) in board:
        return []
    found = []
    for down in (-1, 0, 1):
        for right in (-1, 0, 1):
            run, cell = [], (row + down, column + right)
            while board.get(cell, colour) != colour:
                run, cell = [*run, cell], (cell[0] + down, cell[1] + right)
            found += run if cell in board else []
    return found


def place(colour, cell):
    if turned := flips(colour, *cell):
        board.update(dict.fromkeys([cell, *turned], colour))
    return turned


def misbehave(colour):
    if behaviour == "exit":
        print("out of cheese", file=sys.stderr, flush=True)
        os._exit(3)
    if behaviour == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if behaviour == "stall":
        time.sleep(600)
    while behaviour == "flood":
        print("thinking " * 1000)
    answers = {
        "resign": "= Resign",
        "illegal": "= B2",
        "pass": "= pass",
        "nonsense": "= 42",
        "refuse": "? no",
    }
    return answers.get(behaviour)


def answer(command, *arguments):
    global size
    if command == "boardsize":
        size = int(arguments[0])
    elif command == "clear_board":
        low, high = size // 2 - 1, size // 2
        board.clear()
        board.update({(low, low): "white", (high, high): "white", (low, high): "black", (high, low): "black"})
    elif command == "komi":
        return "? Othello has no komi"
    elif command == "play":
        colour, vertex = arguments
        if vertex == "pass" or not place(colour, (int(vertex[1:]) - 1, ord(vertex[0]) - ord("a"))):
            return "? illegal move"
    elif command == "genmove":
        if len(board) >= int(discs) and (fault := misbehave(*arguments)):
            return fault
        cells = (divmod(cell, size) for cell in range(size * size))
        row, column = next(cell for cell in cells if place(*arguments, cell))
        return f"= {'ABCDEFGH'[column]}{row + 1}"
    return "= "


if folder:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if not (child := os.fork()):
        time.sleep(600)
        os._exit(0)
    for process in (child, os.getpid()):
        open(f"{folder}/{process}", "w").close()  # noqa: PTH123 (pathlib is slow to import)
if behaviour == "untidy":
    print("Fake engine, version 1\n")
for line in sys.stdin:
    response = answer(*line.split()) + "\n\n"
    if behaviour == "untidy":
        print("thinking " * 10_000, file=sys.stderr)
        response = "\n" + response.replace(" ", "\t").replace("\n", "\r\n")
    for part in (response[:-1], response[-1]):
        print(part, end="", flush=True)
    if line == "quit\n":
        break
