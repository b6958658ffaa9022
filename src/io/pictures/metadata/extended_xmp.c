#include "io/pictures/metadata/extended_xmp.h"

#include <string.h>

#define ROOT_END "</rdf:RDF></x:xmpmeta>"
#define DESCRIPTION_END "</rdf:Description>"
#define POINTER                                                                    \
    "<rdf:Description rdf:about='' xmlns:xmpNote='http://ns.adobe.com/xmp/note/' " \
    "xmpNote:HasExtendedXMP='%s'/>"

/* An element, as places in its packet. With no content, `content_end` is `content`. */
typedef struct element {
    const char *start, *content, *content_end, *end;
} element;

static const char *after(const char *text, const char *mark)
{
    const char *found = strstr(text, mark);
    return found ? found + strlen(mark) : NULL;
}

/* Returns the end of the tag, comment or the like that starts here, or NULL. */
static const char *skip_markup(const char *at)
{
    if (at[1] == '!' || at[1] == '?')
        return after(at, at[1] == '?' ? "?>" : at[2] == '[' ? "]]>" : "-->");
    while (at && *(at += strcspn(at, "\"'>")) != '>')
        at = *at ? after(at + 1, (char[]){*at, 0}) : NULL;
    return at ? at + 1 : NULL;
}

/* Finds the next element, unless its parent or the packet ends first. */
static gboolean next_element(element *found, const char *at)
{
    for (int depth = 0; (at = strchr(at, '<'));) {
        const char *tag = at;
        if (!(at = skip_markup(tag)) || (tag[1] == '/' && depth == 0))
            return FALSE;
        if (tag[1] == '!' || tag[1] == '?')
            continue;
        if (depth == 0)
            *found = (element){tag, at};
        depth += tag[1] == '/' ? -1 : at[-2] != '/';
        if (depth == 0) {
            found->content_end = tag[1] == '/' ? tag : at;
            found->end = at;
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean find_root(element *root, const char *xmp)
{
    const char *start = strstr(xmp, "<rdf:RDF");
    return start && next_element(root, start) && root->content_end < root->end;
}

static void append_range(GString *to, const char *start, const char *end)
{
    g_string_append_len(to, start, end - start);
}

/* Appends the namespaces that some tags declare, but for the prefixes that `known` already has. */
static void append_namespaces(GString *to, const char *start, const char *end, GHashTable *known)
{
    g_autoptr(GRegex) regex =
        g_regex_new("\\sxmlns:([^\\s=:]+)\\s*=\\s*(?:\"[^\"]*\"|'[^']*')", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match_full(regex, start, end - start, 0, 0, &match, NULL);
         g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *declaration = g_match_info_fetch(match, 0);
        if (g_hash_table_add(known, g_match_info_fetch(match, 1)) && to)
            g_string_append(to, declaration);
    }
}

static GHashTable *new_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

char *xmp_extension_digest(const char *standard)
{
    g_autoptr(GRegex) regex = g_regex_new(
        "xmpNote:HasExtendedXMP\\s*(?:=\\s*[\"']|>)\\s*([[:alnum:]]{32})", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, standard, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

gboolean xmp_merge(char **standard, const char *extension)
{
    element own, other;
    if (!find_root(&own, *standard) || !find_root(&other, extension))
        return FALSE;
    GString *merged = g_string_new_len(*standard, own.content - 1 - *standard);
    g_autoptr(GHashTable) known = new_set();
    append_namespaces(NULL, *standard, own.content, known);
    append_namespaces(merged, extension, other.content, known);
    append_range(merged, own.content - 1, own.content_end);
    append_range(merged, other.content, other.content_end);
    g_string_append(merged, own.content_end);
    g_free(*standard);
    *standard = g_string_free(merged, FALSE);
    return TRUE;
}

/* Keeps each property that still fits, so that a reader of the first packet alone has the title,
 * rating and other short ones. */
static void split_description(const element *description, GString *kept, size_t room,
                              GString *moved)
{
    const size_t size = (size_t)(description->end - description->start);
    const size_t shell = size - (size_t)(description->content_end - description->content);
    if (kept->len + size <= room || kept->len + shell > room) {
        append_range(kept->len + size <= room ? kept : moved, description->start, description->end);
        return;
    }
    g_autoptr(GHashTable) known = new_set();
    append_range(kept, description->start, description->content);
    g_string_append(moved, "<rdf:Description rdf:about=''");
    append_namespaces(moved, description->start, description->content, known);
    g_string_append_c(moved, '>');
    for (element each = {.end = description->content}; next_element(&each, each.end);) {
        const size_t needed = (size_t)(each.end - each.start) + strlen(DESCRIPTION_END);
        append_range(kept->len + needed <= room ? kept : moved, each.start, each.end);
    }
    g_string_append(kept, DESCRIPTION_END);
    g_string_append(moved, DESCRIPTION_END);
}

char *xmp_split(const char *xmp, size_t room, char **extension)
{
    element root;
    if (!find_root(&root, xmp))
        return NULL;
    g_autoptr(GString) kept = g_string_new("<x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF");
    g_autoptr(GHashTable) known = new_set();
    append_namespaces(kept, xmp, root.content, known);
    g_string_append_c(kept, '>');
    room -= strlen(POINTER ROOT_END) + XMP_DIGEST_LENGTH;
    if (kept->len > room)
        return NULL;

    GString *moved = g_string_new(kept->str);
    for (element each = {.end = root.content}; next_element(&each, each.end);)
        split_description(&each, kept, room, moved);
    *extension = g_string_free(g_string_append(moved, ROOT_END), FALSE);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, *extension, -1);
    g_autofree char *upper = g_ascii_strup(digest, -1);
    return g_strdup_printf("%s" POINTER ROOT_END, kept->str, upper);
}
