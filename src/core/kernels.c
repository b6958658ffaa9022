#include "core/cpu.h"
#include "core/module.h"

/* A lookup in a module takes microseconds, so the context remembers it. */
static spate_status find_cuda(spate_context *context, const spate_kernel_tables *tables,
                              const void **table, spate_error *error)
{
    spate_loaded_table *entry = context->loaded;
    const spate_loaded_table *last = entry + SPATE_COUNT(context->loaded) - 1;
    while (entry < last && entry->symbol && entry->symbol != tables->cuda_symbol)
        entry++;
    if (entry->symbol != tables->cuda_symbol) {
        SPATE_TRY(spate_module_load(table, tables->cuda_module, tables->cuda_symbol, error));
        *entry = (spate_loaded_table){tables->cuda_symbol, *table};
    }
    *table = entry->table;
    return SPATE_OK;
}

spate_status spate_kernels_find(spate_context *context, const spate_kernel_tables *tables,
                                const void **table, spate_error *error)
{
    if (context->cuda)
        return find_cuda(context, tables, table, error);
    *table = spate_cpu_kernels(tables, context->has_avx2);
    return SPATE_OK;
}
