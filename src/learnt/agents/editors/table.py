"""Each editor's files, as its documentation gives them."""

from msgspec import Struct

# The file is sent with every request, so it stays short where the editor sets no limit.
_USUAL_LIMIT = 6000


class Editor(Struct, frozen=True):
    name: str
    title: str
    rules: str  # a file of learnt's own, so that git can ignore it
    frontmatter: str  # makes the editor apply the file always
    servers: str  # the MCP settings: in the work tree, or under `~`
    servers_key: str = "mcpServers"
    names_transport: bool = False  # whether an entry needs `"type": "stdio"`
    limit: int = _USUAL_LIMIT  # characters in the whole rule file

    @property
    def shares_servers(self) -> bool:
        """Whether one MCP entry serves every project."""
        return self.servers.startswith("~")


EDITORS = {
    editor.name: editor
    for editor in (
        Editor(
            name="cursor",
            title="Cursor",
            rules=".cursor/rules/learnt.mdc",
            frontmatter="description: Lessons from earlier work in this project\nalwaysApply: true",
            servers=".cursor/mcp.json",
            names_transport=True,
        ),
        Editor(
            name="copilot",
            title="GitHub Copilot",
            rules=".github/instructions/learnt.instructions.md",
            frontmatter='applyTo: "**"',
            servers=".vscode/mcp.json",
            servers_key="servers",
            names_transport=True,
            limit=4000,
        ),
        Editor(
            name="kiro",
            title="Kiro",
            rules=".kiro/steering/learnt.md",
            frontmatter="inclusion: always",
            servers=".kiro/settings/mcp.json",
        ),
        Editor(
            name="windsurf",
            title="Windsurf",
            rules=".windsurf/rules/learnt.md",
            frontmatter="trigger: always_on",
            servers="~/.codeium/windsurf/mcp_config.json",
            limit=6000,
        ),
    )
}
