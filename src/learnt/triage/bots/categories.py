"""A claim's category, from its words."""

from learnt.safety.matching import compiled, to_bytes
from learnt.store.triage import Category

# The first wins a tie.
_WORDS: dict[Category, str] = {
    "security": r"security|vulnerab|(?:sql|command|shell|code|prompt|html|script) injection|xss|csrf|ssrf"
    r"|traversal|attacker|unsaniti[sz]ed|hard-?coded (?:secret|password|credential|token|api)|privilege"
    r"|unauthori[sz]ed|unauthenticated|auth\w* bypass|exploit|sensitive (?:data|information)",
    "race-condition": r"races?\b|racy|deadlock|toctou|thread.safe|concurren|non-atomic|not atomic",
    "null-check": r"null\b|nil\b|nullpointer|nullreference|nonetype|npe\b|none check|(?:is|be"
    r"|returns?) `?none\b"
    r"|(?:is|be) `?undefined|optional chaining",
    "error-handling": r"(?:error|exception) handling|unhandled|uncaught|swallow|try.(?:catch"
    r"|except)|bare `?except"
    r"|(?:broad|generic) `?except|silently (?:fail|ignor)|unchecked (?:error|return)",
    "type-safety": r"type.(?:safe|hint|annotation|assertion|mismatch|check|guard)|unsafe cast|as any\b|mypy",
    "performance": r"performance|n\+1|inefficien|quadratic|memory leak|slow|expensive|re-?render|latency",
    "style": r"style\b|typo|spelling|misspel|naming|renam|readab|formatting|indentation|unused"
    r"|not used|dead code|lint"
    r"|docstring|whitespace|magic (?:number|string)|duplicat\w+ (?:code|logic)|grammar|pep ?8"
    r"|redundant|clarity",
    "correctness": r"bug\b|incorrect|wrong|logic\b|off.by.one|break|broken|fail|crash|mismatch"
    r"|never\b|invalid"
    r"|regression|stale|inverted|missing|instead of|inconsisten",
}
_HEADLINE_WEIGHT = 3


def category_of(headline: str, claim: str) -> Category:
    title, text = to_bytes(headline.lower()), to_bytes(claim.lower())

    def weight(category: Category) -> float:
        words = compiled(rf"\b(?:{_WORDS[category]})")
        found = _HEADLINE_WEIGHT * bool(words.search(title)) + min(len(set(words.findall(text))), 3)
        # Every kind of fault is described with these words, so they count for less.
        return found / 3 if category == "correctness" else found

    best = max(_WORDS, key=weight)
    return best if weight(best) else "other"
