"""Review threads, which only GraphQL knows."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from learnt.forge.gh import Gh, expected_shape
from learnt.forge.things import PullRequest

THREADS = """
query ReviewThreads($owner: String!, $name: String!, $number: Int!, $after: String) {
  viewer { login }
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes {
          id isResolved isOutdated
          comments(first: 100) { pageInfo { hasNextPage endCursor } nodes { fullDatabaseId } }
        }
      }
    }
  }
}"""
THREAD_COMMENTS = """
query ThreadComments($thread: ID!, $after: String) {
  node(id: $thread) {
    ... on PullRequestReviewThread {
      comments(first: 100, after: $after) { pageInfo { hasNextPage endCursor } nodes { fullDatabaseId } }
    }
  }
}"""
RESOLVE = """
mutation ResolveThread($thread: ID!) {
  resolveReviewThread(input: {threadId: $thread}) { thread { isResolved } }
}"""


class Thread(NamedTuple):
    id: str
    is_outdated: bool
    is_resolved: bool


class Threads(NamedTuple):
    viewer: str  # who is signed in; unlike REST's `user`, this also answers for an app's token
    by_comment: dict[int, Thread]


@expected_shape()
def read(gh: Gh, pr: PullRequest) -> Threads:
    owner, name = pr.repository.split("/")
    found: dict[int, Thread] = {}
    after = None
    while True:
        data = gh.graphql(pr.host, THREADS, owner=owner, name=name, number=pr.number, after=after)
        page = data["repository"]["pullRequest"]["reviewThreads"]
        for node in filter(None, page["nodes"]):
            thread = Thread(node["id"], node["isOutdated"], node["isResolved"])
            found |= dict.fromkeys(_comment_ids(gh, pr, node), thread)
        if not (after := _cursor(page)):
            return Threads(data["viewer"]["login"], found)


def _comment_ids(gh: Gh, pr: PullRequest, thread: Any) -> Iterator[int]:
    page = thread["comments"]
    while True:
        yield from (int(node["fullDatabaseId"]) for node in page["nodes"] if node and node["fullDatabaseId"])
        if not (after := _cursor(page)):
            return
        page = gh.graphql(pr.host, THREAD_COMMENTS, thread=thread["id"], after=after)["node"]["comments"]


def _cursor(page: Any) -> str | None:
    return str(page["pageInfo"]["endCursor"]) if page["pageInfo"]["hasNextPage"] else None
