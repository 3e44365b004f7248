"""The fields and types of JSON answers, with each kind of object described once.

A type is "string", "number", "boolean", "null", "[T]" for a list, "{T}" for an object whose keys are
data, or the name of a shape: the place where an object with those fields was first met.
"""

import json
from collections import defaultdict

# Fields that hold objects whose keys are data.
_MAPPINGS = {"files", "domains", "details", "drafts", "outcomes", "authors", "branches", "origins", "by_bot"}
_MAPPINGS |= {"languages", "lines_by_class", "status", "scope", "type", "source", "domain"}
_WITH_FIXED_KEYS = {"status.outcomes"}
_SCALARS = {str: "string", int: "number", float: "number", bool: "boolean", type(None): "null"}


def describe(answers):
    """As JSON text, a line for each answer and each shape."""
    names, shapes = {}, defaultdict(lambda: defaultdict(set))

    def types_of(value, place):
        if isinstance(value, list):
            return {f"[{each}]" for item in value for each in types_of(item, place)} or {"[]"}
        if not isinstance(value, dict):
            return {_SCALARS[type(value)]}
        if not value or _is_mapping(place):
            return {f"{{{each}}}" for item in value.values() for each in types_of(item, f"{place}.*")} or {
                "{}"
            }
        # Small objects have the same fields by chance.
        if (fields := (frozenset(value), place if len(value) < 3 else "")) not in names:
            names[fields] = place if place not in names.values() else f"{place}#{len(names)}"
        for field, item in value.items():
            shapes[names[fields]][field] |= types_of(item, f"{names[fields]}.{field}")
        return {names[fields]}

    roots = {step: types_of(answer, step).pop() for step, answer in answers.items()}
    table = {name: {field: _union(types) for field, types in shape.items()} for name, shape in shapes.items()}
    return f'{{"answers": {by_line(roots)}, "shapes": {by_line(table)}}}\n'


def departures(value, union, shapes, place):
    """How `value` breaks the promise. It may have more fields, and fill what was only ever seen empty."""
    types = union.split("|")
    if types == ["null"]:
        return []
    if isinstance(value, list) and (inner := _inside(types, "[]")) is not None:
        return _of_items(value, inner, shapes, f"{place}[]")
    if isinstance(value, dict):
        attempts = [_of_object(value, shapes[name], shapes, place) for name in types if name in shapes]
        if (inner := _inside(types, "{}")) is not None and (inner or not value or not attempts):
            attempts.append(_of_items(value.values(), inner, shapes, f"{place}.*"))
        if attempts:
            return min(attempts, key=len)
    return [] if _SCALARS.get(type(value)) in types else [f"{place} is no longer {union}"]


def _is_mapping(place):
    owner, _, field = place.rpartition(".")
    return bool(owner) and field in _MAPPINGS and place not in _WITH_FIXED_KEYS


def _of_object(value, shape, shapes, place):
    found = [f"{place}.{field} is gone" for field in shape if field not in value]
    for field in shape.keys() & value.keys():
        found += departures(value[field], shape[field], shapes, f"{place}.{field}")
    return found


def _of_items(items, union, shapes, place):
    return [each for item in items if union for each in departures(item, union, shapes, place)]


def _inside(types, brackets):
    """The union of what such containers hold; None if there is no such container."""
    held = [each[1:-1] for each in types if each[0] == brackets[0]]
    return "|".join(filter(None, held)) if held else None


def _union(types):
    filled = {each[0] for each in types if len(each) > 2}
    return "|".join(sorted(each for each in types if not (each in ("[]", "{}") and each[0] in filled)))


def by_line(table):
    rows = (f"{json.dumps(name)}: {json.dumps(row)}" for name, row in table.items())
    return "{\n" + ",\n".join(rows) + "\n}"
