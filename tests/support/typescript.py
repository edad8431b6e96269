"""Turns the schemas of the OpenAPI document into TypeScript, against which `tsc` checks the page."""

import json
import textwrap

INTRODUCTION = "// The answers of the API. scripts/update-reference writes this file from /openapi.json.\n"
SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}
SHAPING = {"$ref", "allOf", "oneOf", "enum", "type", "items", "properties", "required", "additionalProperties"}
DESCRIBING = {"description", "format"}


def _union(types):
    return types[0] if len(types) == 1 else f"({' | '.join(types)})"


def _block(text):
    return "{\n" + textwrap.indent(text, "  ") + "}"


def _object(schema):
    parts = []
    if "properties" in schema:
        parts.append(_block("".join(
            f"{name if name.isidentifier() else json.dumps(name)}{'' if name in schema.get('required', []) else '?'}: "
            f"{_type(member)};\n" for name, member in schema["properties"].items())))
    if "additionalProperties" in schema:
        parts.append(f"Record<string, {_type(schema['additionalProperties'])}>")
    return " & ".join(parts) or "Record<string, unknown>"


def _of_kind(kind, schema):
    if kind == "object":
        return _object(schema)
    if kind == "array":
        return f"Array<{_type(schema.get('items', {}))}>"
    return SCALARS[kind]


def _type(schema):
    untranslated = schema.keys() - SHAPING - DESCRIBING
    if untranslated:
        raise ValueError(f"{__name__} cannot translate these keywords yet: {', '.join(sorted(untranslated))}")
    parts = [_type(part) for part in schema.get("allOf", [])]
    if "$ref" in schema:
        parts.append(schema["$ref"].rpartition("/")[2])
    if "oneOf" in schema:
        parts.append(_union([_type(choice) for choice in schema["oneOf"]]))
    if "enum" in schema:
        parts.append(_union([json.dumps(value) for value in schema["enum"]]))
    elif "type" in schema:
        kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        parts.append(_union([_of_kind(kind, schema) for kind in kinds]))
    return " & ".join(parts) or "unknown"


def declarations_of(description):
    """They lie in a namespace, since the browser has a Window and a History of its own."""
    types = [f"type {name} = {_type(schema)};\n" for name, schema in description["components"]["schemas"].items()]
    return INTRODUCTION + "\ndeclare namespace Api " + _block("\n".join(types)) + "\n"
