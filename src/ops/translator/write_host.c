/* The C that cc compiles: the user's file, and kernel() again with launches for its marked loops.
 */
#include "ops/translator/host.h"
#include "ops/translator/writer.h"

#define QUOTE(...) #__VA_ARGS__
#define EXPAND_AND_QUOTE(...) QUOTE(__VA_ARGS__)

static void write_range(c_writer *self, const c_range *range)
{
    const char *inclusion = !range->is_inclusive ? "" : range->is_falling ? " - 1" : " + 1";
    const char *sign = range->is_falling ? "-" : "";
    /* Negated if it falls, so that every loop rises. */
    c_print(self, "%s(long)(%y)(%c), %s((long)(%c)%s), %s", sign, range->counter, range->first,
            sign, range->end, inclusion, range->is_falling != range->subtracts ? "-" : "");
    if (range->step.first)
        c_print(self, "(long)(%c), ", range->step);
    else
        c_print(self, "1, ");
}

static void write_limits(c_writer *self, const c_loop *loop)
{
    const c_variable *end = loop->variables + loop->variable_count;
    for (const c_variable *each = loop->variables; each < end; each++) {
        const c_symbol *array = each->symbol;
        if (array->rank && array->sides[0].first == array->sides[0].end)
            c_print(self, "_Static_assert(sizeof %t == %d * sizeof *%t, \"give the size of %t\"); ",
                    array->name, array->length, array->name, array->name);
    }
    c_print(self, "_Static_assert(0");
    for (const c_variable *each = loop->variables; each < end; each++)
        if (c_is_copied(each))
            c_print(self, " + (sizeof %t + 7) / 8 * 8", each->symbol->name);
    c_print(self, " <= %d, \"a marked loop can take at most %d bytes of local variables\"); ",
            SPATE_LOOP_COPIES, SPATE_LOOP_COPIES);
}

static void write_reduction(c_writer *self, const c_variable *variable, int row)
{
    const c_symbol *symbol = variable->symbol;
    c_print(self,
            "for (int spate_i = 0; spate_i < spate_gpu->blocks; spate_i++) { %y spate_part; "
            "__builtin_memcpy(&spate_part, spate_gpu->partials + %d * spate_gpu->blocks + spate_i, "
            "sizeof spate_part); ",
            symbol, row);
    if (variable->sharing == C_SUM)
        c_print(self, "%t += spate_part; } ", symbol->name);
    else
        c_print(self, "if (spate_part %s %t) %t = spate_part; } ",
                variable->sharing == C_MIN ? "<" : ">", symbol->name, symbol->name);
}

/* All on the directive's line, to which any message then points. */
static void write_launch(c_writer *self, const c_loop *loop, int number)
{
    const c_variable *end = loop->variables + loop->variable_count;
    c_print(self, "\n#line %d\n{ ", loop->whole.first->line);
    write_limits(self, loop);
    c_print(self, "if (!spate_gpu->launch(spate_gpu, %d, (const long[]){", number);
    for (int i = 0; i < loop->depth; i++)
        write_range(self, &loop->ranges[i]);
    c_print(self, "}, (const spate_copy_of[]){");
    for (const c_variable *each = loop->variables; each < end; each++)
        if (c_is_copied(each))
            c_print(self, "{&%t, sizeof %t, __alignof__(%y)}, ", each->symbol->name,
                    each->symbol->name, each->symbol);
    c_print(self, "{0}})) return; ");
    int row = 0;
    for (const c_variable *each = loop->variables; each < end; each++)
        if (c_is_reduction(each))
            write_reduction(self, each, row++);
    c_print(self, "}\n");
}

static void write_arguments(c_writer *self, const c_source *source)
{
    for (int i = 0; i < source->parameter_count; i++) {
        const c_role role = source->parameters[i].role;
        c_print(self,
                role == C_ARRAY    ? "%sspate_call->arrays[%d]"
                : role == C_RESULT ? "%s&spate_result_%d"
                                   : "%sspate_call->values[%d]",
                i ? ", " : "", i);
    }
}

static void write_entry(c_writer *self, const c_source *source)
{
    c_print(self, "\nint omp_get_max_threads(void);\nvoid omp_set_num_threads(int);\n"
                  "__attribute__((visibility(\"default\")))\n"
                  "void spate_entry(spate_host *spate_call)\n{\n");
    for (int i = 0; i < source->parameter_count; i++)
        if (source->parameters[i].role == C_RESULT)
            c_print(self, "%y spate_result_%d = 0;\n", source->parameters[i].symbol, i);
    c_print(self, "const int spate_threads = omp_get_max_threads();\n"
                  "omp_set_num_threads(spate_call->threads);\n"
                  "if (spate_call->launch)\nspate_on_gpu(spate_call, ");
    write_arguments(self, source);
    c_print(self, ");\nelse\nkernel(");
    write_arguments(self, source);
    c_print(self, ");\nomp_set_num_threads(spate_threads);\n");
    for (int i = 0; i < source->parameter_count; i++)
        if (source->parameters[i].role == C_RESULT)
            c_print(self, "spate_call->values[%d] = spate_result_%d;\n", i, i);
    c_print(self, "}\n");
}

static void write_host(c_writer *self, const c_source *source)
{
    const c_file *file = &source->file;
    for (int i = 0; c_headers[i]; i++)
        if (file->headers >> i & 1)
            c_print(self, "#include <%s>\n", c_headers[i]);
    c_print(self, "%s\n", EXPAND_AND_QUOTE(SPATE_HOST_TYPES));
    c_write_code(self, (c_span){file->tokens, file->tokens + file->count});

    c_print(self, "\nstatic void spate_on_gpu(spate_host *spate_gpu,\n");
    const c_token *next = source->entry_name + 2;
    for (int i = 0; i < source->loop_count; next = source->loops[i++].whole.end) {
        c_write_code(self, (c_span){next, source->loops[i].whole.first});
        write_launch(self, &source->loops[i], i);
    }
    c_write_code(self, (c_span){next, source->entry.end});
    write_entry(self, source);
}

char *c_write_host(const c_source *source)
{
    return c_write(source, false, write_host);
}
