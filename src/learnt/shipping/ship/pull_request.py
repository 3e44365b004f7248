"""The branch's one pull request."""

from learnt.forge.github import GitHub
from learnt.forge.things import ForgeError, PullRequest
from learnt.shipping.ship import description


def open_or_update(github: GitHub, branch: str, base: str, title: str, section: str) -> PullRequest:
    pull = github.open_pull_request(branch)
    if pull is None:
        try:
            return github.create_pull_request(branch, base, title, description.body(section))
        except ForgeError:
            # Only the answer may have been lost, or another run was quicker.
            if (pull := github.open_pull_request(branch)) is None:
                raise
    existing = github.description(pull).raw
    body = description.body(section, existing)
    if body != existing:
        github.update_pull_request(pull, pull.title.raw, body)
    return pull
