/* /openapi.json. Paths, parameters and figures come from their tables, and the other schemas from schemas.json. */
#include "api/routes.h"
#include "common/embed.h"

EMBED(schemas_text, CLRWATCH_SOURCE_DIR "/daemon/api/schemas.json");
EMBED(view_schemas_text, CLRWATCH_SOURCE_DIR "/daemon/api/views/schemas.json");

static json_t *reference(const char *schema)
{
    return json_pack("{s:o}", "$ref", json_sprintf("#/components/schemas/%s", schema));
}

static json_t *parameter_schema(const struct parameter *parameter)
{
    json_t *choices = json_array();
    for (const char *const *choice = parameter->choices; choice && *choice; choice++)
        json_array_append_new(choices, json_string(*choice));
    if (parameter->type == PARAMETER_CHOICE)
        return json_pack("{s:s, s:o, s:s*}", "type", "string", "enum", choices, "default", parameter->fallback);
    if (parameter->type == PARAMETER_CHOICES)
        return json_pack("{s:s, s:{s:s, s:o}}", "type", "array", "items", "type", "string", "enum", choices);
    json_decref(choices);
    json_t *fallback = parameter->fallback ? json_loads(parameter->fallback, JSON_DECODE_ANY, NULL) : NULL;
    if (parameter->type == PARAMETER_COUNT)
        return json_pack("{s:s, s:o, s:o, s:o*}", "type", "integer", "minimum", json_count(parameter->min), "maximum",
                         json_count(parameter->max), "default", fallback);
    if (parameter->type == PARAMETER_SWITCH)
        return json_pack("{s:s, s:o*}", "type", "boolean", "default", fallback);
    json_decref(fallback);
    return json_pack("{s:s, s:s*}", "type", "string", "default", parameter->fallback);
}

static json_t *parameters_json(const struct route *route)
{
    json_t *parameters = json_array();
    const char *word = strchr(route->path, '{');
    if (word)
        json_array_append_new(parameters,
                              json_pack("{s:s%, s:s, s:b, s:{s:s}}", "name", word + 1, strcspn(word + 1, "}"), "in",
                                        "path", "required", true, "schema", "type", "string"));
    for (size_t i = 0; i < MAX_PARAMETERS && route->parameters[i]; i++) {
        const struct parameter *parameter = route->parameters[i];
        json_array_append_new(parameters, json_pack("{s:s, s:s, s:s, s:b, s:o}", "name", parameter->name, "in", "query",
                                                    "description", parameter->help, "explode", false, "schema",
                                                    parameter_schema(parameter)));
    }
    return parameters;
}

/* NULL if it has none. */
static json_t *tables_json(const struct route *route)
{
    json_t *tables = route->tables[0] ? json_array() : NULL;
    for (size_t i = 0; i < MAX_TABLES && route->tables[i]; i++)
        json_array_append_new(tables, table_description(route->tables[i]));
    return tables;
}

static json_t *operation_json(const struct route *route)
{
    json_t *content = json_object();
    if (route->schema)
        json_object_set_new(content, "application/json", json_pack("{s:o}", "schema", reference(route->schema)));
    AUTO_FREE char *types = must_strdup(route->other_types ?: "");
    char *rest;
    for (const char *type = strtok_r(types, " ", &rest); type; type = strtok_r(NULL, " ", &rest))
        json_object_set_new(content, type, json_pack("{s:{s:s}}", "schema", "type", "string"));

    /* clang-format off */
    return json_pack("{s:s, s:o, s:o*, s:{s:{s:s, s:o}, s:{s:s, s:{s:{s:o}}}}, s:o*}",
        "summary", route->summary,
        "parameters", parameters_json(route),
        "x-tables", tables_json(route),
        "responses",
            "200", "description", route->summary, "content", content,
            "default", "description", "Why not.", "content", "application/problem+json", "schema", reference("Problem"),
        "security", route->is_public ? json_array() : NULL);
    /* clang-format on */
}

static json_t *methods_json(const struct route *route)
{
    return json_pack("{s:o, s:o*}", route->is_post ? "post" : "get", operation_json(route), "delete",
                     route->on_delete ? operation_json(route->on_delete) : NULL);
}

static void add_property(json_t *object, const char *name, json_t *schema)
{
    json_array_append_new(json_object_get(object, "required"), json_string(name));
    json_object_set_new(json_object_get(object, "properties"), name, schema);
}

static json_t *object_schema(void)
{
    return json_pack("{s:s, s:[], s:{}}", "type", "object", "required", "properties");
}

static void add_figures(json_t *schemas)
{
    json_t *nested = object_schema(), *flat = object_schema();
    const char *help = NULL;
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        help = figure_table[figure].help ?: help;
        json_t *schema =
            json_pack("{s:[s, s], s:s}", "type", figure_table[figure].unit == UNIT_TIME ? "number" : "integer", "null",
                      "description", help);
        add_property(flat, figure_flat_name(figure).text, json_incref(schema));

        AUTO_FREE char *path = must_strdup(figure_table[figure].path);
        char *rest = path;
        json_t *object = nested;
        while (strchr(rest, '.')) {
            const char *word = strsep(&rest, ".");
            if (!json_object_get(json_object_get(object, "properties"), word))
                add_property(object, word, object_schema());
            object = json_object_get(json_object_get(object, "properties"), word);
        }
        add_property(object, figure_last_word(figure), schema);
    }
    json_object_set_new(schemas, "Figures", nested);
    json_object_set_new(schemas, "FlatFigures", flat);
}

static void add_counters(json_t *schemas)
{
    json_t *counters = object_schema();
#define X(name, help) add_property(counters, #name, json_pack("{s:s, s:s}", "type", "integer", "description", help));
    INGEST_COUNTERS(X)
    TRACKER_COUNTERS(X)
#undef X
    json_object_set_new(schemas, "IngestCounters", counters);
}

static void show_description(struct query *query)
{
    json_t *paths = json_object(), *components = must(json_loadb(schemas_text, EMBEDDED_SIZE(schemas_text), 0, NULL));
    json_object_update_new(components, must(json_loadb(view_schemas_text, EMBEDDED_SIZE(view_schemas_text), 0, NULL)));
    add_figures(components);
    add_counters(components);
    for (const struct route *const *const *list = query->api->route_lists; *list; list++)
        for (const struct route *const *route = *list; *route; route++)
            json_object_set_new(paths, (*route)->path, methods_json(*route));
    /* clang-format off */
    reply_json(query, json_pack("{s:s, s:{s:s, s:s}, s:[{}, {s:[]}], s:o, s:{s:o, s:{s:{s:s, s:s}}}}",
        "openapi", "3.1.0",
        "info", "title", "clrwatch", "version", CLRWATCH_VERSION,
        "security", "token",
        "paths", paths,
        "components", "schemas", components, "securitySchemes", "token", "type", "http", "scheme", "bearer"));
    /* clang-format on */
}

const struct route route_openapi = {
    .path = "/openapi.json",
    .handle = show_description,
    .summary = "This description.",
    .schema = "OpenApi",
    .freshness = FRESH_FOR_GOOD,
    .is_public = true,
};
