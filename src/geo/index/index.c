/* The built-in indices, and those that are expressions. */
#include <stdio.h>

#include "geo/options.h"
#include "ops/expression/tokens.h"

static const spate_index_info indices[] = {
#define X(name, formula, colors, min, max, ...)  \
    {name,                                       \
     SPATE_FORMULA_##formula,                    \
     SPATE_COLORS_##colors,                      \
     min,                                        \
     max,                                        \
     SPATE_COUNT(((spate_role[]){__VA_ARGS__})), \
     {__VA_ARGS__},                              \
     SPATE_FORMULA_##formula != SPATE_FORMULA_DIFFERENCE},
    SPATE_INDICES(X)
#undef X
};

static bool has_digit(const spate_token *name)
{
    return strcspn(name->start, "0123456789") < (size_t)name->length;
}

/* Their data is never 0, so it does no harm that a band must be above 0. */
static bool names_classes(const char *name, size_t length)
{
    return (length == strlen("SCL") && memcmp(name, "SCL", length) == 0) ||
           (length == strlen("QA_PIXEL") && memcmp(name, "QA_PIXEL", length) == 0);
}

bool spate_index_reads_classes(const spate_index_info *index, spate_role role)
{
    const char *name = spate_index_band_name(index, role);
    return names_classes(name, strlen(name));
}

double spate_index_class_fill(const spate_index_info *index, spate_role role)
{
    return strcmp(spate_index_band_name(index, role), "QA_PIXEL") == 0 ? 1 : 0;
}

int spate_index_reflectances(const spate_index_info *index)
{
    int count = 0;
    for (int i = 0; i < index->band_count; i++)
        count += !spate_index_reads_classes(index, index->roles[i]);
    return count;
}

static bool is_defined(const char *expr, const spate_token *name)
{
    spate_tokens tokens = spate_tokens_of("expr", expr, NULL);
    while (tokens.next.kind != SPATE_TOKEN_END) {
        const spate_token each = spate_tokens_take(&tokens);
        if (each.length == name->length && spate_token_is(&tokens.next, "=") &&
            memcmp(each.start, name->start, (size_t)name->length) == 0)
            return true;
    }
    return false;
}

/* Whether it is written as bands such as AOT are, and is not a slip for a role. */
static bool looks_like_band(const spate_token *name)
{
    for (spate_role role = 0; role < SPATE_ROLE_COUNT; role++) {
        const char *known = spate_role_name(role);
        if (spate_token_distance(name, known, (int)strlen(known)) <= 1)
            return false;
    }
    return name->length > 2 && *name->start >= 'A' && *name->start <= 'Z';
}

/* A name with a digit, such as B11, is one of the scene's own, unless the text defines or calls it.
 * Any other unknown name is a mistake, which the parser reports. */
static spate_status find_own_names(spate_index_info *index, const char *expr, int *count,
                                   spate_error *error)
{
    spate_tokens tokens = spate_tokens_of("expr", expr, error);
    while (tokens.next.kind != SPATE_TOKEN_END) {
        const spate_token name = spate_tokens_take(&tokens);
        bool is_new = name.kind == SPATE_TOKEN_NAME && !spate_token_is(&tokens.next, "(") &&
                      (has_digit(&name) || looks_like_band(&name));
        for (int i = 0; i < *count; i++)
            is_new &= !spate_token_is(&name, index->own_names[i]);
        if (!is_new || is_defined(expr, &name))
            continue;
        if (!has_digit(&name) && !names_classes(name.start, (size_t)name.length))
            spate_tokens_fail(
                &tokens, &name,
                "a band is read by name only if that has a digit or is SCL or QA_PIXEL; give %.*s "
                "by its number, as in band3, or use --mask-clouds if it is a cloud mask",
                name.length, name.start);
        else if (*count == SPATE_OWN_BANDS)
            spate_tokens_fail(&tokens, &name,
                              "there are more than the limit of %d bands with names of their own",
                              SPATE_OWN_BANDS);
        else
            snprintf(index->own_names[(*count)++], sizeof(*index->own_names), "%.*s", name.length,
                     name.start);
    }
    return tokens.status;
}

static bool is_zero(const spate_expression *expression, int instruction)
{
    const spate_instruction *each = &expression->instructions[instruction];
    return each->opcode == SPATE_EXPR_NUMBER && expression->numbers[each->number] == 0;
}

/* The power of a common factor of the bands by which an operation's result changes, or NaN if it
 * changes in some other way. */
static float degree_of(const spate_expression *expression, const spate_instruction *operation,
                       const float *degrees)
{
    const float a = degrees[operation->operands[0]], b = degrees[operation->operands[1]],
                c = degrees[operation->operands[2]];
    const float common = is_zero(expression, operation->operands[0])             ? b
                         : a == b || is_zero(expression, operation->operands[1]) ? a
                                                                                 : NAN;
    switch (operation->opcode) {
    case SPATE_EXPR_MULTIPLY:
        return a + b;
    case SPATE_EXPR_DIVIDE:
        return a - b;
    case SPATE_EXPR_SQRT:
        return a / 2;
    case SPATE_EXPR_NEGATE:
    case SPATE_EXPR_ABS:
        return a;
    case SPATE_EXPR_ADD:
    case SPATE_EXPR_SUBTRACT:
    case SPATE_EXPR_MIN:
    case SPATE_EXPR_MAX:
    case SPATE_EXPR_HYPOT:
        return common;
    case SPATE_EXPR_LESS:
    case SPATE_EXPR_AT_MOST:
    case SPATE_EXPR_EQUAL:
    case SPATE_EXPR_UNEQUAL:
    case SPATE_EXPR_ATAN2:
        return 0 * common;
    case SPATE_EXPR_WHERE:
        return a == 0 && b == c ? b : NAN;
    default:
        for (int k = 0; k < spate_opcode_describe(operation->opcode)->operands; k++)
            if (degrees[operation->operands[k]] != 0)
                return NAN;
        return 0;
    }
}

static bool needs_scale(const spate_index_info *index, const spate_expression *expression)
{
    float degrees[SPATE_EXPR_MAX_INSTRUCTIONS] = {0};
    for (int i = 0; i < expression->count; i++) {
        const spate_instruction *each = &expression->instructions[i];
        degrees[i] = each->opcode < SPATE_EXPR_NUMBER
                         ? degree_of(expression, each, degrees)
                         : (float)(each->opcode == SPATE_EXPR_READ &&
                                   !spate_index_reads_classes(index, each->read.input));
    }
    return degrees[expression->results[0]] != 0;
}

/* NIR comes first, as in the built-in indices, since the others take the first band's grid. */
static spate_status list_bands(spate_index_info *index, spate_expression *expression,
                               spate_error *error)
{
    const uint32_t roles = spate_expression_inputs(expression);
    SPATE_REQUIRE(roles, error, "expr reads no band");
    SPATE_REQUIRE(__builtin_popcount(roles) <= SPATE_INDEX_BANDS, error,
                  "expr reads more than the limit of %d bands", SPATE_INDEX_BANDS);
    uint8_t places[SPATE_MAX_ROLES] = {0};
    for (int classes = 0; classes <= 1; classes++) {
        for (int i = 0; i < SPATE_MAX_ROLES; i++) {
            const spate_role role = (spate_role)(i <= SPATE_ROLE_NIR ? SPATE_ROLE_NIR - i : i);
            if (!(roles >> role & 1) || spate_index_reads_classes(index, role) != classes)
                continue;
            places[role] = (uint8_t)index->band_count;
            index->roles[index->band_count++] = role;
        }
    }
    for (int i = 0; i < expression->count; i++) {
        spate_instruction *each = &expression->instructions[i];
        if (each->opcode == SPATE_EXPR_READ)
            each->read.input = places[each->read.input];
    }
    return SPATE_OK;
}

spate_status spate_index_parse(spate_index_info *index, spate_expression *expression,
                               const char *expr, spate_error *error)
{
    *index = (spate_index_info){"expr", SPATE_FORMULA_EXPRESSION, SPATE_COLORS_AUTO, SPATE_AUTO,
                                SPATE_AUTO};
    int own_count = 0;
    SPATE_TRY(find_own_names(index, expr, &own_count, error));
    spate_symbol symbols[SPATE_MAX_ROLES + 1] = {0};
    for (int role = 0; role < SPATE_ROLE_COUNT + own_count; role++)
        symbols[role] = (spate_symbol){
            role == SPATE_ROLE_RED_EDGE ? "red_edge" : spate_index_band_name(index, role),
            SPATE_EXPR_READ, (uint8_t)role};
    SPATE_TRY(spate_expression_parse(expression, expr, NULL, &(spate_language){symbols}, error));
    index->needs_scale = needs_scale(index, expression);
    return list_bands(index, expression, error);
}

spate_index_info spate_index_of(const spate_ndvi_params *params)
{
    spate_index_info index = indices[params->index];
    spate_expression expression;
    if (params->expr)
        spate_index_parse(&index, &expression, params->expr, NULL);
    return index;
}

const spate_index_info *spate_index_describe(spate_index index)
{
    return (unsigned)index < SPATE_COUNT(indices) ? &indices[index] : NULL;
}

const char *spate_index_band_name(const spate_index_info *index, spate_role role)
{
    return role < SPATE_ROLE_COUNT ? spate_role_name(role)
                                   : index->own_names[role - SPATE_ROLE_COUNT];
}
