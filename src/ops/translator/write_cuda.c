/* The user's types, constants and functions as CUDA, and a kernel for each marked loop. */
#include "ops/translator/library.h"
#include "ops/translator/writer.h"

/* In C sqrt() of a float is a double, but C++ would choose an overload. These hide those. */
static void write_library(c_writer *self, const c_file *file)
{
    const c_token *written[64];
    int count = 0;
    for (const c_token *at = file->tokens; at->kind != C_END; at++) {
        const char *parameters = at->edit == C_FROM_LIBRARY ? c_library_function(at) : NULL;
        if (!parameters || !*parameters)
            continue;
        int i = 0;
        while (i < count && !c_is_same(written[i], at))
            i++;
        if (i < count)
            continue;
        written[count++] = at;
        const char last = parameters[strlen(parameters) - 1];
        c_print(self, "static __device__ auto %t(%s) { return ::%t(%s); }\n", at, parameters, at,
                last == 'a'   ? "a"
                : last == 'b' ? "a, b"
                              : "a, b, c");
    }
}

static void write_declaration(c_writer *self, const c_symbol *symbol)
{
    c_print(self, "    %y %t", symbol, symbol->name);
    for (int i = 0; i < symbol->rank; i++) {
        if (symbol->sides[i].first == symbol->sides[i].end)
            c_print(self, "[%d]", symbol->length);
        else
            c_print(self, "[%c]", symbol->sides[i]);
    }
}

static void write_variable(c_writer *self, const c_variable *variable)
{
    const c_symbol *symbol = variable->symbol;
    if (variable->sharing == C_COUNTER)
        return;
    if (variable->sharing != C_SHARED) {
        write_declaration(self, symbol);
        c_print(self,
                variable->sharing == C_PRIVATE ? ""
                : variable->sharing == C_SUM   ? " = 0"
                                               : " = spate_in.%t",
                symbol->name);
    } else if (c_is_copied(variable)) {
        c_print(self, "    const auto &%t = spate_in.%t", symbol->name, symbol->name);
    } else {
        const int slot = symbol->parameter->slot;
        c_print(self, "    ");
        c_write_rows(self, symbol);
        c_print(self, "%t((%y (*)", symbol->name, symbol);
        if (symbol->rank == 3)
            c_print(self, "[%c]", symbol->sides[2]);
        c_print(self, ")spate_array_of(spate_at, %d)", slot);
        c_print(self, symbol->rank > 1 ? ", spate_at.columns[%d])" : ")", slot);
    }
    c_print(self, ";\n");
}

static void write_iterations(c_writer *self, const c_loop *loop)
{
    for (int axis = loop->depth - 1; axis >= 0; axis--)
        c_print(self,
                "    for (int spate_%d = spate_first(%d); spate_%d < "
                "spate_at.counts[%d]; spate_%d += spate_stride(%d))\n",
                axis, axis, axis, axis, axis, axis);
    c_print(self, "    do {\n");
    for (int i = 0; i < loop->depth; i++) {
        const c_range *range = &loop->ranges[i];
        c_print(self, "        %y %t = (%y)(%c) %s spate_%d", range->counter, range->counter->name,
                range->counter, range->first, range->subtracts ? "-" : "+", loop->depth - 1 - i);
        c_print(self, range->step.first ? " * (%c);\n" : ";\n", range->step);
    }
    c_write_code(self, loop->body);
    c_print(self, "\n    } while (0);\n");
}

static void write_loop(c_writer *self, const c_loop *loop, int number)
{
    static const char *const combined[] = {
        [C_SUM] = "a + b", [C_MIN] = "b < a ? b : a", [C_MAX] = "b > a ? b : a"};
    const c_variable *end = loop->variables + loop->variable_count;
    c_print(self, "\n\nstruct spate_argument_%d {\n    spate_loop spate_at;\n", number);
    for (const c_variable *each = loop->variables; each < end; each++)
        if (c_is_copied(each)) {
            write_declaration(self, each->symbol);
            c_print(self, ";\n");
        }
    c_print(self,
            "};\n\nstatic __device__ __forceinline__ void spate_loop_%d(const spate_argument_%d "
            "&spate_in)\n{\n    const spate_loop &spate_at = spate_in.spate_at;\n",
            number, number);
    for (const c_variable *each = loop->variables; each < end; each++)
        write_variable(self, each);
    write_iterations(self, loop);
    int row = 0;
    for (const c_variable *each = loop->variables; each < end; each++)
        if (c_is_reduction(each))
            c_print(self,
                    "    spate_reduce(spate_at, %d, %t, [](auto a, auto b) { return %s; });\n",
                    row++, each->symbol->name, combined[each->sharing]);
    c_print(self, "}\n");
}

static void write_cuda(c_writer *self, const c_source *source)
{
    const c_file *file = &source->file;
    c_print(self, "#include \"ops/translator/loop.cuh\"\n\nnamespace spate_user {\n");
    write_library(self, file);
    c_write_code(self, (c_span){file->tokens, source->entry.first});
    for (int i = 0; i < source->loop_count; i++)
        write_loop(self, &source->loops[i], i);
    c_write_code(self, (c_span){source->entry.end, file->tokens + file->count});
    c_print(self, "\n}\n");
    for (int i = 0; i < source->loop_count; i++)
        c_print(self,
                "\nextern \"C\" __global__ void __launch_bounds__(SPATE_LOOP_THREADS)\n"
                "loop_%d(const __grid_constant__ spate_user::spate_argument_%d argument)\n"
                "{\n    begin_kernel();\n    spate_user::spate_loop_%d(argument);\n}\n",
                i, i, i);
}

char *c_write_cuda(const c_source *source)
{
    return c_write(source, true, write_cuda);
}
