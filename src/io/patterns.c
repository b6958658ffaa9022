#include "io/patterns.h"

enum {
    MAX_COMPILED = 512,
};

/* Compiling takes far longer than matching, so each thread keeps what it has compiled. */
const GRegex *spate_regex(const char *pattern)
{
    static GPrivate key = G_PRIVATE_INIT((GDestroyNotify)g_hash_table_unref);
    GHashTable *known = g_private_get(&key);
    if (!known || g_hash_table_size(known) > MAX_COMPILED) {
        known =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_regex_unref);
        g_private_replace(&key, known);
    }
    GRegex *compiled = g_hash_table_lookup(known, pattern);
    if (!compiled &&
        (compiled = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL)))
        g_hash_table_insert(known, g_strdup(pattern), compiled);
    return compiled;
}

bool spate_matches(const char *pattern, const char *text)
{
    if (!pattern || !text)
        return false;
    g_autofree char *whole = g_strconcat("^(?:", pattern, ")\\z", NULL);
    const GRegex *compiled = spate_regex(whole);
    return compiled && g_regex_match(compiled, text, 0, NULL);
}

char *spate_extract(const char *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    return text && g_regex_match(spate_regex(pattern), text, 0, &match)
               ? g_match_info_fetch(match, 1)
               : NULL;
}
