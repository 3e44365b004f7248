"""Every command: its section of `--help`, its module and its summary. A module loads only when it runs."""

SECTIONS: dict[str, dict[str, tuple[str, str]]] = {
    "Start here": {
        "init": ("setup", "Install the hooks and learn from your history"),
        "status": ("status", "See what is known, and whether learnt is working"),
        "add": ("curate", "Teach a lesson yourself"),
        "inbox": ("inbox", "Review the lessons that wait for you"),
        "why": ("recall", "Explain the last delivery, or the last silence"),
    },
    "Lessons": {
        "ui": ("ui", "Open the dashboard"),
        "list": ("browse", "List lessons"),
        "search": ("browse", "Find lessons by their words"),
        "show": ("browse", "Show a lesson with its evidence and history"),
        "recall": ("recall", "See what an agent would be told"),
        "accept": ("curate", "Make lessons active"),
        "reject": ("curate", "Retire lessons"),
        "edit": ("curate", "Change a lesson"),
        "forget": ("curate", "Erase a lesson for good"),
    },
    "Guards": {
        "guard": ("guard", "List, add, arm and test the checks that stop a repeat"),
        "replay": ("replay", "See what learnt would have stopped in your history"),
        "check": ("check", "Apply path and content guards to a diff"),
    },
    "Continuity": {
        "checkpoint": ("checkpoint", "Save where you are, and pick it up again anywhere"),
        "timeline": ("timeline", "See what happened, and when"),
        "health": ("health", "Run the project's own checks and score them"),
        "retro": ("retro", "Look back at the work, and at whether learnt deserves trust"),
    },
    "Delivery": {
        "autoship": ("autoship", "Describe a feature, approve the plan, get a pull request"),
        "ship": ("ship", "Bring in the base, pass the gates, push and open the pull request"),
        "qa": ("qa", "Try acceptance criteria on the running thing"),
        "ideate": ("ideate", "Gather ideas from several angles, and rank those that survive"),
        "todo": ("todo", "Decide on deferred findings and the entries of TODOS.md"),
        "review": ("review", "Have specialists review this branch, in parallel"),
        "triage": ("triage", "Answer review bots with evidence, and learn their false alarms"),
        "prs": ("prs", "See what each open pull request needs next"),
        "envelope": ("envelope", "Wrap untrusted text before a model reads it"),
        "ceremony": ("ceremony", "See how thorough a review this change needs, and why"),
        "trust": ("ceremony", "See which kinds of change have earned a lighter review"),
    },
    "Evolution": {
        "evolve": ("evolve", "Turn related lessons into skills, commands and subagents"),
        "gaps": ("gaps", "See the tasks that keep coming with no skill"),
        "promote": ("promote", "Make lessons that hold in several projects global"),
        "onboard": ("onboard", "Write a guide for new contributors"),
        "prune": ("prune", "Find expired, stale, duplicate and conflicting lessons"),
    },
    "Sources": {
        "learn": ("learn", "Learn from your agents' transcripts, or from git"),
        "share": ("share", "Share lessons with your team through the repository"),
        "import": ("exchange", "Bring lessons from another tool"),
        "export": ("export", "Write lessons for another tool, or into CLAUDE.md"),
        "sync": ("sync", "Merge lessons with your other machines"),
    },
    "Set-up": {
        "install": ("setup", "Add learnt's hooks to your agents"),
        "uninstall": ("setup", "Take the hooks out again"),
        "doctor": ("doctor", "Check every stage, and say how to mend it"),
        "mcp": ("mcp", "Serve lessons to an agent over MCP"),
        "pause": ("switches", "Stop learning and delivering, everywhere and at once"),
        "unpause": ("switches", "Carry on after a pause"),
        "config": ("config", "Show or change settings"),
        "projects": ("projects", "List, merge, delete and collect projects"),
    },
}

COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
