#include "core/options.h"

const spate_option *spate_schema_find(const spate_schema *schema, const char *name)
{
    for (const spate_option *option = schema->options; option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

spate_status spate_schema_import(const spate_schema *schema, void *params, const void *given,
                                 spate_error *error)
{
    schema->set_defaults(params);
    if (!given)
        return SPATE_OK;

    const uint32_t size = *(const uint32_t *)given;
    SPATE_REQUIRE(size >= sizeof(size) && size % sizeof(size) == 0, error,
                  "struct_size is not set: start from spate_%s_defaults()", schema->name);
    SPATE_REQUIRE(size <= schema->size, error,
                  "spate_%s_params comes from a newer Spate than " SPATE_VERSION, schema->name);
    memcpy(params, given, size);

    for (const spate_option *option = schema->options; option->name; option++)
        SPATE_TRY(spate_option_check(option, spate_option_get(option, params), error));
    return SPATE_OK;
}

double spate_option_get(const spate_option *option, const void *params)
{
    const void *field = (const char *)params + option->offset;
    if (option->type == SPATE_OPTION_FLOAT)
        return *(const float *)field;
    return *(const int *)field;
}

void spate_option_set(const spate_option *option, void *params, double value)
{
    void *field = (char *)params + option->offset;
    if (option->type == SPATE_OPTION_FLOAT)
        *(float *)field = (float)value;
    else
        *(int *)field = (int)value;
}

spate_status spate_option_check(const spate_option *option, double value, spate_error *error)
{
    SPATE_REQUIRE(value >= option->min && value <= option->max, error,
                  "%s is %.10g, outside its range of %.10g to %.10g", option->name, value,
                  option->min, option->max);
    return SPATE_OK;
}
