#include "fuzz.h"
#include "ops/translator/source.h"

/* No compiler is run. */
bool fuzz_kernel(fuzz_input input)
{
    g_autofree c_source *source = g_new0(c_source, 1);
    if (!FUZZ_CALL(c_parse, source, "a.c", input.data, input.size))
        return false;
    double values[C_MAX_PARAMETERS];
    int sides[C_MAX_RANK];
    FUZZ_CALL(c_take_values, source, input.data + input.size / 2, values);
    for (int i = 0; i < source->parameter_count; i++)
        values[i] = 7;
    for (int i = 0; i < source->parameter_count; i++)
        if (source->parameters[i].role == C_ARRAY)
            FUZZ_CALL(c_array_sides, source, &source->parameters[i], values, sides);

    /* Nothing that a compiler sees may make it read a file. */
    char *texts[] = {c_write_host(source), c_write_cuda(source)};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        const char *own = strstr(texts[i], "\n#line ");
        g_assert_null(strstr(own, "#include"));
        g_assert_null(strstr(own, "__asm"));
        free(texts[i]);
    }
    return true;
}
