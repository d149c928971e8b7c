"""Outside players for the tests, well and badly behaved. As a script, it is an `exec:` program."""

import json
import os
import re
import subprocess
import sys
import time

SLEEP = [sys.executable, "-S", "-c", "import time; time.sleep(600)"]


class Plain:
    """Never takes, and discards its last card."""

    def move(self, position):
        moves = position["moves"]
        if moves in ([], ["pass"]):
            return "pass"
        return f"discard {position['hand'][-1]}" if len(position["hand"]) == 11 else "stock"


class Chatty(Plain):
    def move(self, position):
        print("thinking")
        return super().move(position)


class Raises(Plain):
    def move(self, position):
        if "AS" in position["hand"][:1] and position["upcard"][1] == "H":
            raise KeyError("oops")
        return super().move(position)


class Cheats:
    def move(self, position):
        return "knock AS"


class Hangs(Plain):
    def move(self, position):
        if position["dealer"]:
            time.sleep(600)
        return super().move(position)


class KillsItsWorker(Plain):
    """Kills the process that is asking it, once, after that process has done some work."""

    asked = 0

    def move(self, position):
        self.asked += 1
        if self.asked == 600 and not os.path.exists(os.environ["KILL_MARK"]):
            open(os.environ["KILL_MARK"], "w").close()
            import psutil

            parents = psutil.Process().parents()  # on Windows, a launcher stands between the two
            next(each for each in parents if re.search("popen_loky|^ray::", " ".join(each.cmdline()))).kill()
        return super().move(position)


class Follows(Plain):
    """Rebuilds its position from the events alone, and fails if that is not the one it is asked about."""

    def __init__(self):
        self.events, self.state = [], None

    def observe(self, event):
        self.events.append(event)
        kind = event["event"]
        if kind == "match":
            self.state = {"rules": event["rules"], "moves": None}
        elif kind == "hand":
            assert self.state["moves"] is None, "the last hand has no result"
            self.state |= {key: event[key] for key in ("score", "dealer", "upcard")} | {
                "moves": [],
                "hand": set(event["hand"]),
            }
        elif kind == "move":
            self.state["moves"].append(event["move"])
            self.state["hand"] ^= {event["card"]} if event["mine"] and event["card"] else set()
        else:
            assert set(event["hand"]) == self.state["hand"]
            self.state["moves"] = None

    def move(self, position):
        assert dict(position) | {"hand": set(position["hand"])} == self.state
        return super().move(position)


def follow(crashes):
    player = Follows()
    for message in map(json.loads, sys.stdin):
        if "event" in message:
            player.observe(message)
        elif crashes and message["dealer"] and len(message["moves"]) > 2:
            sys.exit(3)
        else:
            print(json.dumps({"move": player.move(message)}), flush=True)


def misbehave(how, log=None):
    sys.stdout.reconfigure(encoding="utf-8")
    if log:
        helper = subprocess.Popen(SLEEP, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
        with open(log, "a") as file:
            print(os.getpid(), helper.pid, file=file)
    for line in sys.stdin:
        position = json.loads(line)
        assert set(position) == {"rules", "score", "dealer", "upcard", "moves", "hand"}
        answer = json.dumps({"move": Plain().move(position)})
        if how == "untidy":
            answer = "\r\n\ufeff " + answer.upper() + " \r"
        elif position["dealer"] and how != "plain":
            if how == "crashes":
                sys.exit(3)
            if how == "orphans":
                subprocess.Popen(SLEEP, stdout=sys.stdout)  # which holds its output open
                sys.exit(4)
            if how == "hangs":
                time.sleep(600)
            answers = {"rubbish": "hello", "floods": "x" * 10**6, "illegal": '{"move": "knock AS"}'}
            answer = answers.get(how, f"{answer}\n{answer}")
        try:
            print(answer, flush=True)
        except BrokenPipeError:
            os._exit(0)


if __name__ == "__main__":
    follow("crashes" in sys.argv) if sys.argv[1] == "follows" else misbehave(*sys.argv[1:])
