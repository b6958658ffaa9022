#include "geo/grouping.h"

typedef struct group {
    const spate_kind *kind; /* the first with its pattern */
    const char *id;
    GArray *members;
} group;

char *spate_stem(const char *path)
{
    const char *name = spate_base_name(path), *dot = strrchr(name, '.');
    return dot && dot != name ? g_strndup(name, (gsize)(dot - name)) : g_strdup(name);
}

void spate_grouper_init(spate_grouper *self, GStringChunk *text)
{
    *self = (spate_grouper){g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref), text};
    for (const spate_kind *kind = spate_kinds; kind->name; kind++) {
        g_autofree char *whole = g_strconcat("^(?:", kind->files, ")\\z", NULL);
        g_ptr_array_add(
            self->patterns,
            g_regex_new(whole, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL));
    }
}

void spate_grouper_clear(spate_grouper *self)
{
    g_clear_pointer(&self->patterns, g_ptr_array_unref);
}

spate_product *spate_product_new_lone(const char *path)
{
    spate_product *product = g_new0(spate_product, 1);
    product->main.path = path;
    return product;
}

void spate_product_free(gpointer data)
{
    spate_product *product = data;
    g_clear_pointer(&product->members, g_array_unref);
    g_clear_pointer(&product->documents, g_ptr_array_unref);
    g_free((gpointer)product->entry.files);
    g_free(product);
}

static const char *keep_group(const spate_grouper *self, const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return g_string_chunk_insert_const(self->text, text ? text : "");
}

static const spate_kind *recognise(const spate_grouper *self, spate_member *file, const char **id)
{
    g_autofree char *stem = spate_stem(file->path);
    for (guint i = 0; i < self->patterns->len; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(self->patterns->pdata[i], stem, 0, &match)) {
            *id = keep_group(self, match, "id");
            file->part = keep_group(self, match, "part");
            return &spate_kinds[i];
        }
    }
    return NULL;
}

static void add_product(GPtrArray *products, const group *files, const spate_kind *kind,
                        spate_member main)
{
    spate_product *product = g_new(spate_product, 1);
    *product = (spate_product){
        .kind = kind, .id = files->id, .members = g_array_ref(files->members), .main = main};
    g_ptr_array_add(products, product);
}

static bool has_enough_bands(const group *files)
{
    const spate_product view = {.members = files->members};
    int bands = 0;
    for (int role = 0; role < SPATE_ROLE_COUNT; role++)
        bands += spate_product_find(&view, files->kind->bands[role]) != NULL;
    return files->kind->common_names
               ? bands > 1 && spate_product_find(&view, files->kind->bands[SPATE_ROLE_NIR])
               : bands > 0;
}

static const spate_kind *kind_of_stack(const group *files, const spate_member *file)
{
    for (const spate_kind *kind = files->kind; g_strcmp0(kind->files, files->kind->files) == 0;
         kind++)
        if (spate_matches(kind->stack, file->part))
            return kind;
    return NULL;
}

static void add_products(GPtrArray *products, const group *files)
{
    if (has_enough_bands(files)) {
        add_product(products, files, files->kind, (spate_member){0});
        return;
    }
    for (guint i = 0; i < files->members->len; i++) {
        const spate_member *file = &g_array_index(files->members, spate_member, i);
        const spate_kind *kind = kind_of_stack(files, file);
        if (kind)
            add_product(products, files, kind, *file);
        else if (files->kind->common_names)
            g_ptr_array_add(products, spate_product_new_lone(file->path));
    }
}

static void free_group(gpointer data)
{
    g_array_unref(((group *)data)->members);
    g_free(data);
}

GPtrArray *spate_group(const spate_grouper *self, const GPtrArray *paths)
{
    GPtrArray *products = g_ptr_array_new_with_free_func(spate_product_free);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(free_group);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < paths->len; i++) {
        spate_member file = {paths->pdata[i]};
        const char *id = NULL;
        const spate_kind *kind = recognise(self, &file, &id);
        if (!kind) {
            g_ptr_array_add(products, spate_product_new_lone(file.path));
            continue;
        }
        g_autofree char *key = g_strconcat(kind->name, "/", id, NULL);
        group *files = g_hash_table_lookup(by_key, key);
        if (!files) {
            files = g_new(group, 1);
            *files = (group){kind, id, g_array_new(FALSE, FALSE, sizeof(spate_member))};
            g_ptr_array_add(groups, files);
            g_hash_table_insert(by_key, g_steal_pointer(&key), files);
        }
        g_array_append_val(files->members, file);
    }
    for (guint i = 0; i < groups->len; i++)
        add_products(products, groups->pdata[i]);
    return products;
}
