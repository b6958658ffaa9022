#include <spate/solve.h>

#include "cli/solve/peer.h"
#include "fuzz.h"
#include "io/tables/npy.h"
#include "io/tables/ply.h"

static bool read_table(const char *path, bool expects_one_column)
{
    g_auto(spate_table) table = {0};
    if (!FUZZ_CALL(spate_table_read, &table, path, expects_one_column))
        return false;
    for (int64_t i = 0; i < table.rows * table.columns; i++)
        g_assert_true(isfinite(table.values[i]) || table.contents[i % table.columns].fault);
    return true;
}

bool fuzz_table(fuzz_input input)
{
    const char *path = fuzz_file("a.csv", input);
    return read_table(path, true) + read_table(path, false);
}

bool fuzz_npy(fuzz_input input)
{
    g_auto(spate_table) table = {0};
    return FUZZ_CALL(spate_npy_read, &table, fuzz_file("a.npy", input), false);
}

bool fuzz_ply(fuzz_input input)
{
    g_auto(spate_table) table = {0};
    return FUZZ_CALL(spate_ply_read, &table, fuzz_file("a.ply", input));
}

bool fuzz_peer(fuzz_input input)
{
    g_auto(spate_table) table = {0};
    if (!FUZZ_CALL(peer_read, &table, fuzz_file("a.at2", input)))
        return false;
    for (int64_t row = 0; row < table.rows; row++)
        g_assert_true(isfinite(table.values[2 * row + 1]));
    return true;
}

bool fuzz_matrix(fuzz_input input)
{
    const char *path = fuzz_file("a.mtx", input);
    spate_csr matrix = {0};
    if (!FUZZ_CALL(spate_csr_read, &matrix, path))
        return false;
    for (int row = 0; row < MIN(matrix.rows, 1000); row++)
        for (int i = matrix.offsets[row], last = -1; i < matrix.offsets[row + 1];
             last = matrix.indices[i++])
            g_assert_true(matrix.indices[i] > last && matrix.indices[i] < matrix.columns);
    spate_csr_clear(&matrix);
    return true;
}

/* What was read must be read again from its own copy, and a small case must start. */
bool fuzz_case(fuzz_input input)
{
    spate_ftm_params *params = NULL, *again = NULL;
    if (!FUZZ_CALL(spate_ftm_case_read, &params, fuzz_file("a.case", input), NULL))
        return false;
    g_assert_true(FUZZ_CALL(spate_ftm_case_write, params, "b.case"));
    g_assert_true(FUZZ_CALL(spate_ftm_case_read, &again, "b.case", NULL));
    g_assert_true(memcmp(params, again, offsetof(spate_ftm_params, bubbles)) == 0);
    spate_ftm *ftm = NULL;
    if (params->columns * params->rows <= 256 &&
        FUZZ_CALL(spate_ftm_create, &ftm, fuzz_context(), params))
        FUZZ_CALL(spate_ftm_step, ftm);
    spate_ftm_destroy(ftm);
    spate_ftm_case_free(params);
    spate_ftm_case_free(again);
    return true;
}

static bool resume_ftm(const char *path)
{
    spate_ftm_params *params = NULL;
    spate_ftm *ftm = NULL;
    g_assert_true(FUZZ_CALL(spate_ftm_case_read, &params, "version-1.case", NULL));
    g_assert_true(FUZZ_CALL(spate_ftm_create, &ftm, fuzz_context(), params));
    const bool resumed = FUZZ_CALL(spate_ftm_resume, ftm, path);
    if (resumed)
        FUZZ_CALL(spate_ftm_step, ftm);
    spate_ftm_destroy(ftm);
    spate_ftm_case_free(params);
    return resumed;
}

static bool resume_chain(const char *path)
{
    spate_chain_params params = spate_chain_defaults();
    params.particles = 4;
    params.replicas = 2;
    params.run_time = 8e4;
    spate_chain *chain = NULL;
    g_assert_true(FUZZ_CALL(spate_chain_create, &chain, fuzz_context(), &params));
    const bool resumed = FUZZ_CALL(spate_chain_resume, chain, path);
    if (resumed)
        FUZZ_CALL(spate_chain_advance, chain);
    spate_chain_destroy(chain);
    return resumed;
}

/* The input has no digest. It is given the right one, or no change would reach the records. */
bool fuzz_checkpoint(fuzz_input input)
{
    gsize digest = 32;
    g_autofree char *whole = memcpy(g_malloc(input.size + digest), input.data, input.size);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)input.data, (gssize)input.size);
    g_checksum_get_digest(checksum, (guint8 *)whole + input.size, &digest);
    const char *path = fuzz_file("a.checkpoint", (fuzz_input){whole, input.size + digest});
    return memmem(input.data, MIN(input.size, 32), "heat", 4) ? resume_chain(path)
                                                              : resume_ftm(path);
}
