"""Random histories of a team, held to an oracle that shares no code with proto-guard.

(a) No sequence of passing steps breaks a shipped version unwaived.
(b) Reworking what never shipped never blocks.
(c) A commit, a push and a build give the same verdict on the same change.
(d) If every change to a branch was green, so is the build of its tag.
(e) `check` against the releases and `fixtures verify` agree.

PROTO_GUARD_BRANCHINGS sets how many seeds are tried, and PROTO_GUARD_SEED where they start. In odd ones, tags ship.
A failure prints its steps. To replay them, perhaps with some taken out, name a file of them in PROTO_GUARD_STEPS.
"""

import os
from pathlib import Path
from random import Random

import pytest
from history_model import Field, Reserved, Waiver, edited, every, texts
from history_steps import Editor, Steps
from history_team import Team, first_state, waiver_added
from support import Repo

FIRST_SEED = int(os.environ.get("PROTO_GUARD_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("PROTO_GUARD_BRANCHINGS", "4")))
RUNS = 28  # of proto-guard in one history, which is where the time goes


class Releases:
    """One branch with fixtures. A step is `tag`, or `keep EDIT` or `waive EDIT`; an edit that fails is taken back."""

    SETTINGS = 'level = "wire"\nshipped = ["tags:v*"]\n[fixtures]\ndir = "golden"\n'

    def __init__(self, folder):
        self.repo, self.state = Repo.create(folder / "repo"), first_state()
        self.log, self.faults = [], []
        self.renamed, self.waived = set(), set()  # fields
        self.past = list(every(Field, self.state).items())
        self.repo.write(texts(self.state, self.SETTINGS))
        assert self.repo.guard("fixtures", "update").code == 0
        self.repo.commit(tag="v1.0.0")

    def do(self, line):
        how, *edit = line.split()
        self.log.append(line)
        if how == "tag":
            self.repo.git("tag", f"v1.{len(self.log)}.0")
        elif state := edited(self.state, *edit):
            self._try(state, how, *edit[:2])

    def _accept(self, state, *flags):
        reason, before = f"approved-{len(self.log)}-{len(flags)}", self.repo.read("proto-guard.toml")
        assert self.repo.guard("accept", "--reason", reason, *flags).code == 0
        return {**state, reason: waiver_added(self.repo, before, [])}

    def _verdicts(self):
        return self.repo.guard("check", "--against", "tags:v*"), self.repo.guard("fixtures", "verify")

    def _try(self, state, how, verb, key):
        repo = self.repo
        repo.write(texts(state, self.SETTINGS))
        if how == "waive":
            state = self._accept(state)
        assert repo.guard("fixtures", "update").code == 0
        check, verify = self._verdicts()
        if verb == "rename":
            self.renamed.add(key)
        elif any(it.text for name, it in every(Waiver, state).items() if name not in self.state):
            self.waived.add(key)
        takes_a_reservation = how == "waive" and every(Reserved, self.state).keys() - state.keys() and verb == "add"
        if (check.code, verify.code) == (1, 0) and (key in self.renamed & self.waived or takes_a_reservation):
            # No waiver records the renaming or the reserving, so for `check` the net change must be waived.
            state = self._accept(state, "--against", "tags:v*")
            check, verify = self._verdicts()
        self.log[-1] += f"  # check exits {check.code}, verify {verify.code}"
        is_excused = (check.code, verify.code) == (1, 0) and self._reads_as_a_renaming(key, state.get(key))
        if (check.code != verify.code and not is_excused) or check.code not in (0, 1):
            reports = check.out + check.err + verify.out + verify.err
            self.faults.append(f"step {len(self.log)}: (e) `check` and `fixtures verify` disagree\n{reports}")
        if check.code or verify.code:
            repo.git("add", "-A")
            repo.git("reset", "-q", "--hard")
        else:
            repo.commit()
            self.state = state
            self.past += every(Field, state).items()

    def _reads_as_a_renaming(self, key, field):
        """It reuses a number with the same type. Every sample still reads back, so only `check` can tell."""
        is_field = isinstance(field, Field)
        return is_field and any(other != key and it._replace(name=field.name) == field for other, it in self.past)


def begin(folder, title):
    return Releases(folder) if title == "fixtures" else Team(folder, by_tags={"tags": True, "trunk": False}[title])


def follow(history, title, steps):
    def script():
        return "\n".join(["", "The steps, for a file named in PROTO_GUARD_STEPS:", title, *history.log])

    try:
        for step in steps:
            history.do(step)
    except Exception:
        print(script())
        raise
    if history.faults:
        pytest.fail("\n".join([*history.faults, script()]), pytrace=False)
    print(script())


def replay(folder, text):
    """The first line is `trunk` or `tags`, for what ships, or `fixtures`."""
    title, *steps = filter(None, (line.partition("#")[0].strip() for line in text.splitlines()))
    history = begin(folder, title)
    follow(history, title, steps)
    return history


@pytest.mark.parametrize("seed", SEEDS)
def test_a_team_breaks_nothing_that_shipped_and_may_rework_the_rest(tmp_path, seed):
    title = "tags" if seed % 2 else "trunk"
    team = begin(tmp_path, title)
    steps = iter(Steps(team, Random(seed)))
    follow(team, title, iter(lambda: next(steps) if team.runs < RUNS else None, None))


@pytest.mark.parametrize("seed", [seed for seed in SEEDS if seed % 5 == 0])
def test_check_and_verify_agree(tmp_path, seed):
    releases, random = begin(tmp_path, "fixtures"), Random(seed)
    editor = Editor(random)

    def steps():
        for _ in range(7):
            yield f"{random.choice(['keep', 'waive', 'waive'])} {editor.edit(releases.state)}"
            if random.random() < 0.4:
                yield "tag"

    follow(releases, "fixtures", steps())


# Each with what the oracle must demand, verdict by verdict, so that it cannot go soft unnoticed.
KNOWN = {
    "a freed number": (
        """trunk
        ann commit waive delete f3
        ann commit hook add f5 M1 f5 int64 3
        ann commit hook rename M1 N1
        ann push hook nobody
        ann commit skip add f5 M1 f5 bool 3
        ann push hook github""",
        "refuse pass refuse pass pass refuse",
    ),
    "a number that the trunk took since": (
        """trunk
        ann switch topic main
        server land main add f5 M1 f5 bool 4
        ann fetch
        ann commit hook add f6 M1 f6 string 4
        ann push hook gitlab
        server tag github main
        ann commit hook retype f6 double
        ann push hook gitlab
        ann merge origin/main
        ann request hook github main squash""",
        "pass pass pass pass pass refuse pass pass pass",
    ),
    "a merged break": (
        """trunk
        ann switch topic main
        ann commit skip retype f1 string
        ann request hook gitlab main merge
        ann switch main
        ann merge topic
        ann push waive github
        server tag gitlab main""",
        "refuse pass refuse pass pass pass pass",
    ),
    "a release that overtakes a rework": (
        """tags
        server land main add f5 M1 f5 int64 4
        server cut nobody
        ann fetch
        ann merge origin/main
        ann commit hook retype f5 string
        ann push hook github
        server tag github release/1.1
        server tag github main""",
        "pass pass pass pass refuse",
    ),
}


@pytest.mark.parametrize(("text", "demands"), KNOWN.values(), ids=KNOWN)
def test_known_histories(tmp_path, text, demands):
    team = replay(tmp_path, text)
    assert team.demands == demands.split()


if "PROTO_GUARD_STEPS" in os.environ:

    def test_replay(tmp_path):
        assert replay(tmp_path, Path(os.environ["PROTO_GUARD_STEPS"]).read_text(encoding="utf-8")).log
