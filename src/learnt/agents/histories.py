"""Each agent's transcript reader. Apart from the registry, since they are slow to import."""

from learnt.agents.claude.history import ClaudeHistory
from learnt.agents.codex.history import CodexHistory
from learnt.agents.gemini.history import GeminiHistory
from learnt.agents.opencode.history import OpenCodeHistory
from learnt.agents.protocol import History

HISTORIES: dict[str, History] = {
    "claude": ClaudeHistory(),
    "codex": CodexHistory(),
    "gemini": GeminiHistory(),
    "opencode": OpenCodeHistory(),
}
