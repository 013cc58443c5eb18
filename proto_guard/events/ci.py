"""The build that a CI system describes in its environment variables."""

from __future__ import annotations

import os

from proto_guard.errors import CannotJudge
from proto_guard.events.event import Event
from proto_guard.history.releases import UPSTREAM
from proto_guard.sources.git import Repository

_HEADS = "refs/heads/"


def build_event(repository: Repository) -> Event | None:
    """None outside CI."""
    is_github = any(map(_variable, ("GITHUB_ACTIONS", "GITHUB_EVENT_NAME", "GITHUB_REF")))
    described = _described()
    if not is_github and not described and _variable("CI").lower() in ("", "0", "false"):
        return None
    if not (head := repository.commit("HEAD")):
        problem = CannotJudge("the baseline `ci` needs a commit, and none is checked out", "check one out first")
        return Event("build", problem=problem)
    if is_github:
        from proto_guard.events.github import github_event

        described = github_event(repository, head)
    if not described:  # a system that is not known here, whose credentials for the remote are not ours to use
        return Event("build")
    event = described._replace(kind="build", may_fetch=True)
    if event.before == head or not event.before.strip("0"):  # a build that is run again, or a new branch
        event = event._replace(before="")
    if event.target or event.base or event.tag:  # a fork's branch may be called anything
        event = event._replace(branch="", before="")
    if event.target and not event.base and UPSTREAM in repository.remotes:  # then `origin` is the fork
        event = event._replace(remote=UPSTREAM)
    return event


def _variable(name: str) -> str:
    return os.environ.get(name, "")


def _described() -> Event | None:
    if _variable("GITLAB_CI") or _variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"):
        return _gitlab()
    if _variable("BUILD_NUMBER") and (_variable("JENKINS_URL") or _variable("JENKINS_HOME")):
        return _jenkins()
    if _variable("CIRCLECI"):
        return Event(branch=_variable("CIRCLE_BRANCH"), tag=_variable("CIRCLE_TAG"))
    if _variable("BUILDKITE"):
        return _buildkite()
    if _variable("TF_BUILD"):
        # The target is a whole ref in Azure Repos, and a bare name on GitHub.
        target = _variable("SYSTEM_PULLREQUEST_TARGETBRANCH").removeprefix(_HEADS)
        return _of_ref(_variable("BUILD_SOURCEBRANCH"))._replace(target=target)
    if _variable("BITBUCKET_BUILD_NUMBER"):
        target = _variable("BITBUCKET_PR_DESTINATION_BRANCH")
        return Event(branch=_variable("BITBUCKET_BRANCH"), tag=_variable("BITBUCKET_TAG"), target=target)
    return None


def _gitlab() -> Event:
    # A merged-results pipeline's checkout already holds the target branch; a detached one's does not.
    is_detached = _variable("CI_MERGE_REQUEST_EVENT_TYPE") == "detached"
    merged_into = "" if is_detached else _variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA")
    return Event(
        branch=_variable("CI_COMMIT_BRANCH"),
        tag=_variable("CI_COMMIT_TAG"),
        before=_variable("CI_COMMIT_BEFORE_SHA"),
        target=_variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
        base=merged_into or _variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"),
        holds_base=True,
        default=_variable("CI_DEFAULT_BRANCH"),
    )


def _jenkins() -> Event:
    # Only a multibranch project sets BRANCH_NAME and TAG_NAME.
    event = Event(branch=_variable("BRANCH_NAME")) if _variable("BRANCH_NAME") else _of_ref(_variable("GIT_BRANCH"))
    return event._replace(
        tag=_variable("TAG_NAME") or event.tag,
        target=_variable("CHANGE_TARGET"),
        default=event.branch if _variable("BRANCH_IS_PRIMARY") == "true" else "",
        before=_variable("GIT_PREVIOUS_SUCCESSFUL_COMMIT"),
    )


def _buildkite() -> Event:
    return Event(
        branch=_variable("BUILDKITE_BRANCH"),
        tag=_variable("BUILDKITE_TAG"),
        target=_variable("BUILDKITE_PULL_REQUEST_BASE_BRANCH"),
        default=_variable("BUILDKITE_PIPELINE_DEFAULT_BRANCH"),
    )


def _of_ref(ref: str) -> Event:
    """Jenkins may also call a tag origin/tags/NAME."""
    name = branch_name(ref)
    is_tag = name.startswith("tags/") and not ref.startswith(_HEADS)
    return Event(tag=name.removeprefix("tags/")) if is_tag else Event(branch=name)


def branch_name(ref: str) -> str:
    """Of a local branch or of one of origin, which is what CI calls its remote."""
    return ref.removeprefix(_HEADS).removeprefix("refs/").removeprefix("remotes/").removeprefix("origin/")
