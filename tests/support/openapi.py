"""Checks answers against the daemon's own /openapi.json."""

import jsonschema


def _closed(description, schema):
    """The schema with its references resolved, and no room for a field that it does not describe."""
    if isinstance(schema, list):
        return [_closed(description, item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if isinstance(schema.get("$ref"), str):
        return _closed(description, description["components"]["schemas"][schema["$ref"].split("/")[-1]])
    closed = {key: _closed(description, value) for key, value in schema.items()}
    for base in closed.pop("allOf", []):
        closed["properties"] = {**base["properties"], **closed["properties"]}
        closed["required"] = sorted({*base["required"], *closed["required"]})
    if "required" in closed:
        closed["additionalProperties"] = False
    return closed


class Description:
    def __init__(self, daemon):
        self.document = daemon.get("/openapi.json")
        self.paths = self.document["paths"]

    def check(self, route, response, method=None):
        """`route` is the path as the description has it. The method is needed only where it has several."""
        [operation] = [self.paths[route][method]] if method else self.paths[route].values()
        content = operation["responses"]["200" if response.status == 200 else "default"]["content"]
        kind = response.headers["Content-Type"].split(";")[0]
        assert kind in content, f"{route} answered {response.status} with {kind}"
        schema = _closed(self.document, content[kind]["schema"])
        jsonschema.Draft202012Validator.check_schema(schema)
        jsonschema.Draft202012Validator(schema).validate(response.json() if "json" in kind else response.text)
