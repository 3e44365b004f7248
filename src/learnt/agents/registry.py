"""The agents that learnt knows. A name is also the package that holds the agent's `wire` module."""

from learnt.agents.claude.setup import ClaudeSetup
from learnt.agents.claude.setup import obstacles as claude_obstacles
from learnt.agents.codex import trust as codex_trust
from learnt.agents.codex.setup import CodexSetup
from learnt.agents.gemini.setup import GeminiSetup
from learnt.agents.gemini.setup import obstacles as gemini_obstacles
from learnt.agents.opencode.setup import CONVERSATION_VARIABLE, OpenCodeSetup
from learnt.agents.protocol import Agent

AGENTS: dict[str, Agent] = {
    "claude": Agent(
        name="claude",
        title="Claude Code",
        setup=ClaudeSetup(),
        shell_markers=("CLAUDECODE",),
        conversation_variable="CLAUDE_CODE_SESSION_ID",
        obstacles=claude_obstacles,
    ),
    "codex": Agent(
        name="codex",
        title="Codex",
        setup=CodexSetup(),
        shell_markers=("CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"),
        conversation_variable="CODEX_THREAD_ID",
        obstacles=codex_trust.obstacles,
    ),
    "gemini": Agent(
        name="gemini",
        title="Gemini CLI",
        setup=GeminiSetup(),
        shell_markers=("GEMINI_CLI",),
        obstacles=gemini_obstacles,
    ),
    "opencode": Agent(
        name="opencode",
        title="OpenCode",
        setup=OpenCodeSetup(),
        shell_markers=("OPENCODE",),
        conversation_variable=CONVERSATION_VARIABLE,
    ),
}
