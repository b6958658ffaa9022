#include "geo/products/grouping.h"

typedef struct group {
    const spate_kind *kind; /* the first with its pattern */
    const char *id, *label;
    GArray *members;
} group;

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

static void add_product(GPtrArray *products, const group *files, const spate_kind *kind,
                        spate_member main)
{
    spate_product *product = g_new(spate_product, 1);
    *product = (spate_product){.kind = kind,
                               .id = files->id,
                               .label = files->label,
                               .members = g_array_ref(files->members),
                               .main = main};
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

static bool has_known_use(const spate_kind *kind, const char *part)
{
    bool known = spate_matches(kind->extras, part) || spate_matches(kind->mask.part, part);
    for (int role = 0; role < SPATE_ROLE_COUNT; role++)
        known |= spate_matches(kind->bands[role], part);
    return known;
}

static bool has_required_name(const group *files, const spate_kind *kind)
{
    bool found = !kind->required_name;
    for (guint i = 0; !found && i < files->members->len; i++) {
        g_autofree char *tail =
            spate_extract("([^/]*/[^/]*)\\z", g_array_index(files->members, spate_member, i).path);
        found = spate_matches(kind->required_name, tail);
    }
    return found;
}

/* Picks the first kind with this pattern whose `required_name` matches. False if none does. */
static bool choose_kind(group *files)
{
    for (const spate_kind *kind = files->kind; g_strcmp0(kind->files, files->kind->files) == 0;
         kind++) {
        if (has_required_name(files, kind)) {
            files->kind = kind;
            return true;
        }
    }
    return false;
}

static void add_products(GPtrArray *products, group *files)
{
    const bool is_known = choose_kind(files);
    /* A product of one file is probably a stack that is named after one of its bands. */
    const bool has_bands = is_known && has_enough_bands(files);
    const spate_member *all = (const spate_member *)files->members->data;
    if (has_bands)
        add_product(products, files, files->kind,
                    files->members->len == 1 ? *all : (spate_member){0});
    for (const spate_member *file = all; file < all + files->members->len; file++) {
        const spate_kind *kind = kind_of_stack(files, file);
        const bool by_chance = (!is_known || files->kind->common_names) && !has_bands &&
                               !spate_matches(files->kind->mask.part, file->part);
        if (kind) {
            add_product(products, files, kind, *file);
        } else if (by_chance || !has_known_use(files->kind, file->part)) {
            spate_product *lone = spate_product_new_lone(file->path);
            lone->doubtful = !by_chance;
            g_ptr_array_add(products, lone);
        }
    }
}

static void free_group(gpointer data)
{
    g_array_unref(((group *)data)->members);
    g_free(data);
}

typedef struct sorter {
    const spate_grouper *grouper;
    GPtrArray *groups;
    GHashTable *by_key;
} sorter;

static group *group_for(sorter *self, const spate_kind *kind, const GMatchInfo *match)
{
    const char *id = keep_group(self->grouper, match, "id");
    g_autofree char *label = g_strconcat(keep_group(self->grouper, match, "before"), id,
                                         keep_group(self->grouper, match, "after"), NULL);
    g_autofree char *key = g_strconcat(kind->name, "/", label, NULL);
    group *files = g_hash_table_lookup(self->by_key, key);
    if (!files) {
        files = g_new(group, 1);
        *files = (group){kind, id, g_string_chunk_insert_const(self->grouper->text, label),
                         g_array_new(FALSE, FALSE, sizeof(spate_member))};
        g_ptr_array_add(self->groups, files);
        g_hash_table_insert(self->by_key, g_steal_pointer(&key), files);
    }
    return files;
}

/* Adds the file to the first kind whose pattern it matches. A mask is added to every such kind. */
static bool sort_file(sorter *self, const char *path)
{
    g_autofree char *stem = spate_stem(path);
    bool sorted = false, is_mask = false;
    for (guint i = 0; i < self->grouper->patterns->len; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if ((i && g_str_equal(spate_kinds[i].files, spate_kinds[i - 1].files)) ||
            !g_regex_match(self->grouper->patterns->pdata[i], stem, 0, &match))
            continue;
        const spate_member file = {path, keep_group(self->grouper, match, "part")};
        g_array_append_val(group_for(self, &spate_kinds[i], match)->members, file);
        sorted = true;
        is_mask |= spate_matches(spate_kinds[i].mask.part, file.part);
        if (!is_mask)
            break;
    }
    return sorted;
}

bool spate_has_better_form(const GPtrArray *products, const spate_product *product)
{
    for (guint i = 0; product->kind && product->kind->secondary && i < products->len; i++) {
        const spate_product *other = products->pdata[i];
        if (other->kind && g_str_equal(other->label, product->label) &&
            (!other->kind->secondary || other->kind < product->kind))
            return true;
    }
    return false;
}

GPtrArray *spate_group(const spate_grouper *self, const GPtrArray *paths)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(free_group);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint i = 0; i < paths->len; i++)
        if (!sort_file(&(sorter){self, groups, by_key}, paths->pdata[i]))
            g_ptr_array_add(others, paths->pdata[i]);

    GPtrArray *products = g_ptr_array_new_with_free_func(spate_product_free);
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < groups->len; i++)
        add_products(products, groups->pdata[i]);
    for (guint i = 0; i < products->len; i++) {
        const spate_product *product = products->pdata[i];
        if (!product->main.path)
            g_hash_table_add(labels, (gpointer)product->label);
    }
    for (guint i = 0; i < others->len; i++)
        g_ptr_array_add(products, spate_product_new_lone(others->pdata[i]));
    /* Drop plain NAME if it lies beside NAME_Red and NAME_NIR or the like: it is the colour
     * picture. */
    for (guint i = products->len; g_hash_table_size(labels) && i-- > 0;) {
        const spate_product *product = products->pdata[i];
        g_autofree char *stem = product->kind ? NULL : spate_stem(product->main.path);
        if (stem && g_hash_table_contains(labels, stem))
            g_ptr_array_remove_index(products, i);
    }
    return products;
}
