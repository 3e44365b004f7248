"""One property for each parser that we wrote. It takes `Inputs`, and raises if the parser misbehaved."""

from tests.fuzz import agents, files, stores, texts

PARSERS = {parser.__name__: parser for module in (agents, files, stores, texts) for parser in module.PARSERS}
