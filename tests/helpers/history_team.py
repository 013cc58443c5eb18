"""Two people, a server and its CI in real git repositories, with every verdict held to the oracle.

A history is a list of steps, one a line. A step that does not apply does nothing, so any line can be taken out.

    ann switch BRANCH REF            a new branch starts at REF
    ann fetch
    ann commit HOW EDIT              EDIT is as `history_model.edited` takes it
    ann cherry-pick HOW REF          REF is a branch, origin/BRANCH, or either with ~N
    ann revert HOW REF
    ann squash HOW REF
    ann merge REF
    ann rebase REF
    ann push HOW HOST                HOST builds it: github, gitlab or nobody
    ann request HOW HOST TARGET WAY  a pull request; if it is green, WAY is merge, squash or fast-forward
    server land BRANCH EDIT          somebody else's change, if the oracle passes it
    server inherit EDIT              a release from before proto-guard came
    server cut HOST                  a release branch
    server tag HOST BRANCH

HOW is `hook`, `waive` (after a refusal, accept and try again) or `skip` (no hook runs, as in a clean cherry-pick).
After a wrong verdict the history goes on with the right one, so that one fault does not breed others.
"""

import itertools
import json
import re
import shlex

from history_model import (
    Commit,
    Field,
    Waiver,
    compiles,
    edited,
    every,
    holder,
    is_legible,
    latest,
    merged,
    texts,
)
from history_oracle import Change, Shipped, breaks_of_merge, differences, must_pass, never_waived, on_either_reading
from support import Repo

ZEROS = "0" * 40
STAGED = {"GIT_INDEX_FILE": ".git/index"}
FIRST_EDITS = (
    "message M1 a.proto",
    "add f1 M1 f1 int64 1",
    "add f2 M1 f2 string 2",
    "add f3 M1 f3 int64 3",
    "message M2 b.proto",
    "add f4 M2 f4 bool 1",
)


def first_state():
    state = {}
    for edit in FIRST_EDITS:
        state = edited(state, *edit.split())
    return state


def is_topic(branch):
    return branch != "main" and not branch.startswith("release/")


def waiver_added(repo, before, breaks):
    """What `accept` appended to the configuration."""
    text = repo.read("proto-guard.toml")
    assert text.startswith(before), text
    return Waiver(text.removeprefix(before), tuple(breaks))


class Clone:
    def __init__(self, repo, tip):
        self.repo, self.branch = repo, "main"
        self.branches, self.remote, self.tags = {"main": tip}, {"main": tip}, {(1, 0, 0): tip}

    @property
    def tip(self):
        return self.branches[self.branch]

    @property
    def refs(self):
        return {**self.branches, **{f"origin/{name}": tip for name, tip in self.remote.items()}}

    def find(self, ref):
        name, _, depth = ref.partition("~")
        line = self.refs[name].line[int(depth or 0) :] if name in self.refs else ()
        return line[0] if line else None


class Team:
    def __init__(self, folder, by_tags):
        self.folder, self.by_tags = folder, by_tags
        self.settings = 'level = "wire"\n' + 'shipped = ["tags:v*"]\n' * by_tags
        self.clock, self.minors = itertools.count(1), itertools.count(1)
        self.log, self.faults, self.demands, self.runs = [], [], [], 0
        self.answers = {}  # by the identity of a change: who was asked first, and whether it passed
        self.ever_tips = set()  # of a branch that ships, in any clone
        self.published = set()  # the server's tags, and those of its tips that shipped
        self.excused = set()  # the fields whose break nothing could have stopped
        self.overtaken = set()  # the branches with work that was green before a tag shipped what it changes

        self.server = Repo.create(folder / "server.git", "--bare")
        self.job = Repo.create(folder / "job")  # CI's checkout, where the server makes its own commits too
        self.job.git("remote", "add", "origin", self.server.root)
        self.job.git("checkout", "-q", "-b", "unborn")
        first = self._record(self.job, first_state(), [])
        self.job.git("checkout", "-q", "--detach")
        self.job.git("branch", "-qD", "unborn")
        self.branches, self.tags = {}, {}
        self._publish(self.job, "main", first)
        self._set_tag((1, 0, 0), first)
        self.published.add(first)
        self.clones = {name: Clone(self.server.clone(folder / name), first) for name in ("ann", "bob")}

    def do(self, line):
        who, verb, *words = line.split()
        self.log.append(line)
        if who == "server":
            getattr(self, f"server_{verb}")(*words)
        else:
            getattr(self, verb.replace("-", "_"))(self.clones[who], *words)

    # What has shipped

    def _ships(self, branch):
        return not self.by_tags and not is_topic(branch)

    def _shipped(self, remote, tags, local=()):
        """`local` are pairs of a name and a tip. One that is merely behind the remote's is no tip of its own."""
        ahead = [(name, tip) for name, tip in local if name not in remote or tip not in remote[name].ancestors]
        tips = [(name, tip) for name, tip in [*remote.items(), *ahead] if self._ships(name)]
        lines = [(name, it) for name, tip in [*remote.items(), *local] if self._ships(name) for it in tip.line]
        reachable = {it for _, tip in tips for it in tip.ancestors}
        return Shipped(
            releases=frozenset([*tags.values(), *(tip for name, tip in tips if name != "main")]),
            trunk_tips=frozenset(tip for name, tip in tips if name == "main"),
            trunk=frozenset(it for name, it in lines if name == "main"),
            release_lines=frozenset(it for name, it in lines if name != "main"),
            former_tips=frozenset(self.ever_tips & reachable) - {it for _, it in lines},
        )

    def _seen_by(self, clone, but=None):
        return self._shipped(clone.remote, clone.tags, [it for it in clone.branches.items() if it[0] != but])

    def _seen_by_server(self):
        return self._shipped(self.branches, self.tags)

    def _arrival(self, branch, tip, shipped):
        """The change that it is to move a branch of the server there."""
        bases = shipped.forks(tip)
        if self.by_tags:  # work starts at the trunk even so: what is already there is no news
            left = latest(tip.ancestors & self.branches["main"].ancestors)
            bases = [*left, *(it for it in bases if not any(it in other.ancestors for other in left))]
        if self._ships(branch) and branch in self.branches and self.branches[branch] not in bases:
            bases.append(self.branches[branch])
        return Change(bases, tip.state, shipped, is_topic(branch), tip)

    # Verdicts

    def _fault(self, text):
        self.faults.append(f"step {len(self.log)}, `{self.log[-1].partition('  #')[0]}`: {text}")

    def _run(self, repo, *arguments, env=None):
        self.runs += 1
        return repo.guard(*arguments, env=env)

    def _passes(self, who, result, breaks, change=None, promise=None):
        """Holds a verdict to the oracle, or to a promise that it passes, and returns the right one."""
        said, wanted = result.code == 0, True if promise else must_pass(breaks)
        report = f"\n{result.out}{result.err}"
        verdict = "passes" if said else "refuses"
        self.demands.append({True: "pass", False: "refuse", None: "either"}[wanted])
        self.log[-1] += f"  # {who} {verdict} (oracle: {self.demands[-1]})"
        if result.code not in (0, 1):
            self._fault(f"{who} gave no verdict{report}")
        elif wanted is False and said:
            sure = [f"{it.field} {it.aspect} {it.new}" for it in breaks if it.sure]
            self._fault(f"(a) {who} passes a break of what has shipped: {', '.join(sure)}{report}")
        elif wanted and not said:
            why = promise or "(b) nothing that has shipped is newly broken unwaived"
            self._fault(f"{why}, but {who} refuses{report}")
        right = said if wanted is None else wanted
        if change:
            first, answer = self.answers.setdefault(change.identity, (who, right))
            if wanted is None and answer != said:
                self._fault(f"(c) {who} {verdict} the same change that {first} did not{report}")
        self.excused.update(it.field for it in breaks if it.aspect == "lookalike")
        return right

    def _accept(self, clone, state, report, breaks, otherwise=None):
        """The state with the waivers of the command that the report prints. None if it prints none."""
        printed = re.search(r"proto-guard (accept[^`\n]*)", report.out + report.err)
        command = printed[1] if printed else otherwise
        if report.code != 1 or not command:
            return None
        reason = f"approved-{next(self.clock)}"
        before = clone.repo.read("proto-guard.toml")
        result = self._run(clone.repo, *shlex.split(command.replace("REASON", reason)))
        waiver = waiver_added(clone.repo, before, breaks)
        if result.code or not waiver.text:
            self._fault(f"`proto-guard {command}` waives nothing\n{result.out}{result.err}")
            return None
        return {**state, reason: waiver}

    def _accept_committed(self, clone, report, breaks, change):
        """Returns whether a waiver was committed."""
        besides = [it for base in change.bases for it in differences(base.state, change.state)]
        state = self._accept(clone, clone.tip.state, report, [*breaks, *besides])
        return bool(state) and self._commit(clone, "hook", state)

    def _has_shipped(self, tip):
        if broken := never_waived(self.published, set(self.tags.values()), tip) - self.excused:
            self._fault(f"(a) every step passed, and {', '.join(sorted(broken))} shipped broken with no waiver")
            self.excused |= broken
        self.published.add(tip)

    # git

    def _stage(self, repo, state):
        repo.write(texts(state, self.settings))
        repo.git("add", "-A")

    def _record(self, repo, state, parents, *, staged=False):
        if not staged:
            self._stage(repo, state)
        date = f"{1_700_000_000 + 60 * next(self.clock)} +0000"  # so that a replay makes the same commits
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        repo.git("commit", "-q", "--allow-empty", "-m", f"step {len(self.log)}", env=dates)
        return Commit(repo.git("rev-parse", "HEAD"), state, parents)

    def _advance(self, clone, tip):
        clone.branches[clone.branch] = tip
        if self._ships(clone.branch):
            self.ever_tips.add(tip)

    def _reset(self, clone, tip):
        clone.repo.git("reset", "-q", "--hard", tip.id)
        self._advance(clone, tip)

    def _publish(self, repo, branch, tip):
        repo.git("push", "-q", "origin", f"+{tip.id}:refs/heads/{branch}")
        self.branches[branch] = tip

    def _landed(self, branch):
        if self._ships(branch):
            self.ever_tips.add(self.branches[branch])
            self._has_shipped(self.branches[branch])

    def _set_tag(self, version, tip):
        name = "v{}.{}.{}".format(*version)
        self.server.git("tag", name, tip.id)
        self.tags[version] = tip
        return name

    def _check_out(self, tip):
        """As a job does that fetches everything."""
        self.job.git("fetch", "-q", "--force", "--prune", "--prune-tags", "--tags", "origin")
        self.job.git("checkout", "-q", "--detach", tip.id)

    # A person's steps

    def fetch(self, clone):
        if (clone.remote, clone.tags) != (self.branches, self.tags):
            clone.repo.git("fetch", "-q", "--tags", "origin")
            clone.remote, clone.tags = dict(self.branches), dict(self.tags)

    def switch(self, clone, branch, ref="main"):
        if branch in clone.branches:
            clone.repo.git("switch", "-q", branch)
        elif start := clone.find(ref):
            clone.repo.git("switch", "-qc", branch, ref)
            clone.branches[branch] = start
        else:
            return
        clone.branch = branch

    def commit(self, clone, how, *edit):
        self._commit(clone, how, edited(clone.tip.state, *edit))

    def cherry_pick(self, clone, how, ref):
        if (picked := clone.find(ref)) and len(picked.parents) == 1:
            self._commit(clone, how, merged(picked.parents[0].state, clone.tip.state, picked.state))

    def revert(self, clone, how, ref):
        if (undone := clone.find(ref)) and len(undone.parents) == 1:
            self._commit(clone, how, merged(undone.state, clone.tip.state, undone.parents[0].state))

    def squash(self, clone, how, ref):
        state = (theirs := clone.find(ref)) and _joined(clone.tip, theirs)
        if state and compiles(state) and is_legible(clone.tip.state, state):
            self._commit(clone, how, state)

    def _commit(self, clone, how, state):
        """Returns whether it was made."""
        if not state or state == clone.tip.state or not compiles(state):
            return False
        self._stage(clone.repo, state)
        if how != "skip":
            change = Change([clone.tip], state, self._seen_by(clone), is_topic(clone.branch))
            report, breaks = self._run(clone.repo, "hook", env=STAGED), change.breaks()
            if not self._passes("the commit hook", report, breaks, change):
                state = how == "waive" and self._accept(clone, state, report, breaks, "accept --reason REASON")
                if not state:
                    self._reset(clone, clone.tip)
                    return False
                self._stage(clone.repo, state)
                report = self._run(clone.repo, "hook", env=STAGED)
                self._passes("the commit hook", report, [], promise="it was accepted")
        self._advance(clone, self._record(clone.repo, state, [clone.tip], staged=True))
        return True

    def merge(self, clone, ref):
        ours, theirs = clone.tip, clone.find(ref)
        if theirs and ours in theirs.ancestors and ref.startswith("origin/") and not is_topic(ref[7:]):
            self._reset(clone, theirs)
            return
        shipped = self._seen_by(clone)
        state = theirs and _joined(ours, theirs)
        state = state and self._with_clashes_settled(state, ours, shipped)
        if not state or not compiles(state):
            return
        clone.repo.git("merge", "-q", "--no-ff", "--no-commit", "-s", "ours", ref)
        self._stage(clone.repo, state)
        breaks = list(breaks_of_merge([ours, theirs], state, shipped))
        if self._passes("the merge's hook", self._run(clone.repo, "hook", env=STAGED), breaks):
            self._advance(clone, self._record(clone.repo, state, [ours, theirs], staged=True))
        else:
            self._reset(clone, ours)

    def _with_clashes_settled(self, state, ours, shipped):
        """Of two fields with one number, the one that has not shipped moves aside, or else ours."""
        for key, field in every(Field, state).items():
            rival = holder(state, field.message, field.number)
            if rival and rival != key and state[key] == field:
                ranks = {it: (any(it in at.state for at in shipped.all), it not in ours.state) for it in (key, rival)}
                mover = min(ranks, key=ranks.get)
                state = {**state, mover: state[mover]._replace(number=100 + next(self.clock))}
        return state

    def rebase(self, clone, ref):
        """Only one without conflicts, in which git runs no hook."""
        if not (onto := clone.find(ref)) or onto in clone.tip.ancestors:
            return
        states = [onto.state]
        for commit in reversed([it for it in clone.tip.line if it not in onto.ancestors]):
            state = len(commit.parents) == 1 and merged(commit.parents[0].state, states[-1], commit.state)
            if not state or not compiles(state):
                return
            if state != states[-1]:
                states.append(state)
        self._reset(clone, onto)
        for state in states[1:]:
            self._commit(clone, "skip", state)

    def push(self, clone, how, host):
        """It fetches first. The trunk and release branches pull too, and give up whatever is refused."""
        branch = clone.branch
        self.fetch(clone)
        if is_topic(branch):
            self._push(clone, how, host)
            return
        if self.branches[branch] not in clone.tip.ancestors:
            self.merge(clone, f"origin/{branch}")
        if self.branches[branch] in clone.tip.ancestors:
            self._push(clone, "hook" if how == "skip" else how, host)
        self._reset(clone, self.branches[branch])

    def _push(self, clone, how, host, promise=None):
        branch, tip, old = clone.branch, clone.tip, self.branches.get(clone.branch)
        if tip is old:
            return
        change = self._arrival(branch, tip, self._seen_by_server())
        if how != "skip" and (variables := self._pre_push_variables(clone, old)):
            at_home = self._arrival(branch, tip, self._seen_by(clone, but=branch))
            breaks = on_either_reading(change.breaks(), at_home.breaks())
            report = self._run(clone.repo, "hook", env=variables)
            if not self._passes("the push hook", report, breaks, at_home, promise):
                if how == "waive" and self._accept_committed(clone, report, breaks, change):
                    self._push(clone, "hook", host, "it was accepted")
                return
        self._publish(clone.repo, branch, tip)
        if self._build_push(host, branch, old, change) or is_topic(branch):
            self._landed(branch)
        else:  # as a protected branch would have
            self._publish(clone.repo, branch, old)
        clone.remote[branch] = self.branches[branch]

    def _pre_push_variables(self, clone, old):
        """pre-commit's. It runs no hook for a new branch that has no new commit."""
        known = frozenset().union(*(it.ancestors for it in clone.remote.values()))
        start = old or next(it for it in clone.tip.line if it in known)
        if start is clone.tip:
            return None
        return {
            "PRE_COMMIT_FROM_REF": start.id,
            "PRE_COMMIT_TO_REF": clone.tip.id,
            "PRE_COMMIT_LOCAL_BRANCH": f"refs/heads/{clone.branch}",
            "PRE_COMMIT_REMOTE_BRANCH": f"refs/heads/{clone.branch}",
            "PRE_COMMIT_REMOTE_NAME": "origin",
            "PRE_COMMIT_REMOTE_URL": str(self.server.root),
        }

    def request(self, clone, how, host, target, way, promise=None):
        if not is_topic(clone.branch) or target not in self.branches:
            return
        self.push(clone, "skip", "nobody")
        old, tip = self.branches[target], clone.tip
        if not (state := _joined(old, tip)) or not compiles(state):
            return
        self._check_out(old)
        self.job.git("merge", "-q", "--no-ff", "--no-commit", "-s", "ours", tip.id)
        trial = self._record(self.job, state, [old, tip])
        change = self._arrival(target, trial, self._seen_by_server())
        breaks = change.breaks()
        if not self._ships(target):  # it may be measured from its target, or from the last release
            change = change._replace(bases=[old])
            breaks = on_either_reading(change.breaks(), breaks)
        report = self._run(self.job, "check", env=self._request_variables(host, clone.branch, target, trial))
        if not self._passes("the pull request's build", report, breaks, change, promise):
            if how == "waive" and self._accept_committed(clone, report, breaks, change):
                self.request(clone, "hook", host, target, way, "it was accepted")
            return

        landing = trial
        if way == "fast-forward" and old in tip.ancestors:
            landing = tip
        elif way == "squash" and is_legible(old.state, state):
            self.job.git("checkout", "-q", "--detach", old.id)
            landing = self._record(self.job, state, [old])
        change = self._arrival(target, landing, self._seen_by_server())
        self._publish(self.job, target, landing)
        if self._build_push(host, target, old, change):
            self._landed(target)
        else:
            self._publish(self.job, target, old)

    # The server's steps

    def server_land(self, branch, *edit):
        if branch in self.branches and (state := edited(self.branches[branch].state, *edit)):
            old = self.branches[branch]
            unmade = Commit("", state, [old])
            if must_pass(self._arrival(branch, unmade, self._seen_by_server()).breaks()):
                self._check_out(old)
                self._publish(self.job, branch, self._record(self.job, state, [old]))
                self._landed(branch)

    def server_inherit(self, *edit):
        old = self.branches["main"]
        self._check_out(old)
        tip = self._record(self.job, edited(old.state, *edit), [old])
        self._publish(self.job, "main", tip)
        self._set_tag((1, next(self.minors), 0), tip)
        self.excused.add(edit[1])
        self.published.add(tip)
        for clone in self.clones.values():
            self.fetch(clone)
            self._reset(clone, tip)

    def server_cut(self, host):
        branch, tip = f"release/1.{next(self.minors)}", self.branches["main"]
        change = self._arrival(branch, tip, self._seen_by_server())
        self.server.git("branch", branch, tip.id)
        self.branches[branch] = tip
        if not self._build_push(host, branch, None, change) or "main" in self.overtaken:
            self.overtaken.add(branch)

    def server_tag(self, host, branch):
        tip = self.branches.get(branch)
        if not tip or tip in self.tags.values():
            return
        minor = next(self.minors) if branch == "main" else int(branch.rpartition(".")[2])
        version = 1, minor, sum(it[1] == minor for it in self.tags)
        readings = []
        for tags in ({key: it for key, it in self.tags.items() if key < version}, self.tags):
            shipped = self._shipped(self.branches, tags)
            readings.append(Change(shipped.forks(tip), tip.state, shipped, False, tip).breaks())
        name = self._set_tag(version, tip)
        self._check_out(tip)
        report = self._run(self.job, "check", env=self._push_variables(host, f"refs/tags/{name}", None, tip))
        promise = None if branch in self.overtaken else "(d) every change to its branch was green"
        if not self._passes(f"the build of {name}", report, on_either_reading(*readings), promise=promise):
            self.server.git("tag", "-d", name)
            del self.tags[version]
            return
        self._has_shipped(tip)
        if self.by_tags:
            self.overtaken.update(name for name, other in self.branches.items() if other not in tip.ancestors)

    # CI

    def _build_push(self, host, branch, old, change):
        """With nobody to build it, the oracle decides."""
        if host == "nobody":
            return must_pass(change.breaks())
        tip = self.branches[branch]
        self._check_out(tip)
        report = self._run(self.job, "check", env=self._push_variables(host, f"refs/heads/{branch}", old, tip))
        return self._passes("the push's build", report, change.breaks(), change)

    def _push_variables(self, host, ref, old, tip):
        before, name, is_tag = old.id if old else ZEROS, ref.split("/", 2)[2], ref.startswith("refs/tags/")
        if host == "github":
            payload = {"ref": ref, "before": before, "after": tip.id, "created": not old}
            return {**self._github("push", ref, tip, payload), "GITHUB_REF_TYPE": "tag" if is_tag else "branch"}
        return {
            **_gitlab("push", name, tip),
            "CI_COMMIT_TAG" if is_tag else "CI_COMMIT_BRANCH": name,
            "CI_COMMIT_BEFORE_SHA": before,
        }

    def _request_variables(self, host, branch, target, trial):
        old, tip = trial.parents
        if host == "github":
            sides = {"base": {"sha": old.id, "ref": target}, "head": {"sha": tip.id, "ref": branch}}
            variables = self._github("pull_request", "refs/pull/1/merge", trial, {"pull_request": sides})
            return {**variables, "GITHUB_BASE_REF": target, "GITHUB_HEAD_REF": branch}
        return {
            **_gitlab("merge_request_event", branch, trial),
            "CI_MERGE_REQUEST_IID": "1",
            "CI_MERGE_REQUEST_EVENT_TYPE": "merged_result",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": latest(old.ancestors & tip.ancestors)[0].id,
            "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": branch,
            "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": tip.id,
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": target,
            "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": old.id,
            "CI_COMMIT_BEFORE_SHA": ZEROS,
        }

    def _github(self, event, ref, tip, payload):
        file = self.folder / "event.json"
        file.write_text(json.dumps({"repository": {"default_branch": "main"}, **payload}))
        return {
            "CI": "true",
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(file),
            "GITHUB_REF": ref,
            "GITHUB_REF_NAME": ref.split("/", 2)[2],
            "GITHUB_SHA": tip.id,
        }


def _gitlab(source, name, tip):
    return {
        "CI": "true",
        "GITLAB_CI": "true",
        "CI_DEFAULT_BRANCH": "main",
        "CI_PIPELINE_SOURCE": source,
        "CI_COMMIT_REF_NAME": name,
        "CI_COMMIT_SHA": tip.id,
    }


def _joined(ours, theirs):
    """None for a conflict, for a criss-cross, and if there is nothing to merge."""
    bases = latest(ours.ancestors & theirs.ancestors)
    return merged(bases[0].state, ours.state, theirs.state) if len(bases) == 1 and bases != [theirs] else None
