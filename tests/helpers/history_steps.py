"""Random steps for a `history_team.Team`, in the runs that people make them, and chosen so as to collide."""

import itertools

from history_model import FILES, SAMPLES, Field, Message, edited, every, fields_of
from history_team import is_topic

EDITS = {
    "add": 6,
    "reuse": 3,
    "restore": 1,
    "retype": 4,
    "renumber": 2,
    "rename": 2,
    "delete": 3,
    "reserve": 1,
    "message": 0.7,
    "rename_message": 1.5,
    "move": 1.5,
    "delete_message": 0.3,
}
SAFE_EDITS = {"add": 8, "rename": 1, "reserve": 1, "rename_message": 1, "move": 1}


class Editor:
    def __init__(self, random):
        self.random, self.serials = random, itertools.count(5)
        self.seen = {}  # every field, as it last was on any branch

    def edit(self, state, weights=EDITS):
        self.seen.update(every(Field, state))
        while True:
            [sort] = self.random.choices(list(weights), list(weights.values()))
            words = [str(word) for word in self._words(sort, state)]
            if words and (new := edited(state, *words)):
                self.seen.update(every(Field, new))
                return " ".join(words)

    def _words(self, sort, state):
        choice, serial = self.random.choice, next(self.serials)
        messages = list(every(Message, state))
        message = choice([messages[0], choice(messages)])
        fields = [key for key in every(Field, state) if key.startswith("f")]
        gone = [(key, it) for key, it in self.seen.items() if key not in state and key.startswith("f")]
        following = 1 + max((it.number for it in fields_of(state, message).values() if it.number < 100), default=0)
        kind, new = choice(list(SAMPLES)), f"f{serial}"
        match sort:
            case "add":
                return "add", new, message, new, kind, choice([following, following, 20 + serial % 80])
            case "reuse" if gone:
                _, it = choice(gone)
                return "add", new, it.message, new, choice([kind, it.kind]), it.number
            case "restore" if gone:
                key, it = choice(gone)
                return "add", key, *it
            case "message":
                return "message", f"M{serial}", choice(FILES)
            case "rename_message":
                return "rename", message, f"N{serial}"
            case "move":
                return "move", message, choice(FILES)
            case "delete_message" if len(messages) > 1:
                return "delete", messages[-1]
            case "retype" | "renumber" | "rename" | "delete" | "reserve" if fields:
                rest = {"retype": [kind], "renumber": [following], "rename": [f"g{serial}"]}.get(sort, [])
                return sort, choice([fields[-1], choice(fields)]), *rest
        return ()


class Steps:
    """Each step is chosen once the one before it is done."""

    def __init__(self, team, random):
        self.team, self.random, self.editor = team, random, Editor(random)
        self.topics = itertools.count(1)

    def __iter__(self):
        if self.random.random() < 0.4:
            self.editor.seen.update(every(Field, self.team.branches["main"].state))
            yield f"server inherit delete {self.random.choice(['f2', 'f3'])}"
        runs = {self.topic: 6, self.direct: 3, self.colleague: 3, self.tag: 2.5, self.cut: 1.5, self.backport: 2}
        while True:
            [run] = self.random.choices(list(runs), list(runs.values()))
            who = self.random.choice(list(self.team.clones))
            yield from run(who, self.team.clones[who])

    def _maybe(self, chance):
        return self.random.random() < chance

    def _how(self):
        return self.random.choice(["hook", "waive", "waive", "skip", "skip"])

    def _host(self, chance=1):
        return self.random.choice(["github", "gitlab"]) if self._maybe(chance) else "nobody"

    def _line(self):
        """The trunk or a release branch."""
        return self.random.choice(["main", *(it for it in self.team.branches if not is_topic(it))])

    def _work(self, who, clone):
        for _ in range(self.random.randint(1, 3)):
            if self._maybe(0.15):
                yield f"{who} revert {self._how()} {clone.branch}~{self.random.randrange(2)}"
            elif self._maybe(0.1):
                yield f"{who} cherry-pick {self._how()} {self.random.choice(list(clone.refs))}"
            else:
                yield f"{who} commit {self._how()} {self.editor.edit(clone.tip.state)}"

    def _enter(self, who, clone, branch):
        if self._maybe(0.7) or branch not in clone.remote:
            yield f"{who} fetch"
        yield f"{who} switch {branch} origin/{branch}"
        if self._maybe(0.7):
            yield f"{who} merge origin/{branch}"

    def topic(self, who, clone):
        target = self._line() if self._maybe(0.3) else "main"
        open_ones = [it for it in clone.branches if is_topic(it)]
        if self._maybe(0.7) or target not in clone.remote:
            yield f"{who} fetch"
        if open_ones and self._maybe(0.35):
            yield f"{who} switch {self.random.choice(open_ones)}"
        else:
            start = self.random.choice(list(clone.refs)) if self._maybe(0.15) else f"origin/{target}"
            yield f"{who} switch {who}-{next(self.topics)} {start}"
        branch = clone.branch
        yield from self._work(who, clone)
        if self._maybe(0.5):
            yield from self.random.choice([self.colleague, self.colleague, self.tag])(who, clone)
            yield f"{who} fetch"
            if self._maybe(0.6):
                yield f"{who} {self.random.choice(['merge', 'rebase'])} origin/{target}"
            if self._maybe(0.5):
                yield from self._work(who, clone)
        if self._maybe(0.4):
            yield f"{who} push {self._how()} {self._host(chance=0.5)}"
        if self._maybe(0.6):
            way = self.random.choice(["merge", "merge", "squash", "squash", "fast-forward"])
            yield f"{who} request {self.random.choice(['hook', 'waive', 'waive'])} {self._host()} {target} {way}"
        elif self._maybe(0.6):
            yield from self._enter(who, clone, target)
            yield f"{who} merge {branch}" if self._maybe(0.6) else f"{who} squash {self._how()} {branch}"
            yield f"{who} push {self._how()} {self._host(chance=0.5)}"

    def direct(self, who, clone):
        branch = self._line()
        yield from self._enter(who, clone, branch)
        if branch == "main" and self._maybe(0.3):
            yield f"{who} merge origin/{self._line()}"
        yield from self._work(who, clone)
        if self._maybe(0.2):
            yield f"{who} fetch"
            yield f"{who} rebase origin/{branch}"
        if self._maybe(0.8):
            yield f"{who} push {self._how()} {self._host(chance=0.5)}"

    def backport(self, who, clone):
        if (branch := self._line()) != "main":
            yield from self._enter(who, clone, branch)
            yield f"{who} cherry-pick {self._how()} origin/main~{self.random.randrange(2)}"
            yield f"{who} push {self._how()} {self._host(chance=0.5)}"

    def colleague(self, who, clone):
        branch = self._line()
        yield f"server land {branch} {self.editor.edit(self.team.branches[branch].state, SAFE_EDITS)}"

    def tag(self, who, clone):
        yield f"server tag {self._host()} {self._line()}"

    def cut(self, who, clone):
        if sum(not is_topic(it) for it in self.team.branches) < 3:
            yield f"server cut {self._host(chance=0.3)}"
