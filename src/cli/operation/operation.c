#include "cli/operation/operation.h"

#include "cli/media/levels_nodata.h"
#include "cli/media/media.h"
#include "cli/media/picture_task.h"
#include "cli/media/same_grid.h"
#include "cli/media/video.h"
#include "cli/operation/filter_light.h"
#include "cli/operation/kernel_nodata.h"
#include "cli/operation/key_findings.h"
#include "cli/operation/key_flags.h"
#include "cli/operation/math_nodata.h"
#include "cli/operation/move_nodata.h"
#include "cli/operation/operand.h"
#include "cli/solve/numbers.h"
#include "io/pictures/frame.h"
#include "io/pictures/nodata.h"
#include "ops/kernel/options.h"
#include "ops/math/nan.h"
#include "ops/run.h"

enum {
    MAX_EXTRAS = SPATE_MAX_STILLS + SPATE_MAX_INPUTS,
};

/* A file that a flag names, for an image option or for an input after the first. */
typedef struct extra {
    const spate_option *option;
    int input; /* or 0 for an option */
    const char *path;
    operand file;
} extra;

typedef struct invocation {
    const spate_op *op;
    spate_any_params params;
    extra extras[MAX_EXTRAS];
    int extra_count;
    spate_kind kind;  /* of the first input */
    spate_view blank; /* stands for the first input, if the operation has none */
    double time;
    key_flags key;
} invocation;

/* Pictures */

/* The copies of an extra picture that one source may need. */
typedef struct fitted_picture {
    picture scaled, converted;
} fitted_picture;

/* Returns the extra picture in the source's size and colours. */
static const spate_image *fit_picture(const extra *each, fitted_picture *copies,
                                      const picture *source, double aspect, GError **error)
{
    const spate_image *frame = &source->image;
    const picture *fitted = &each->file.picture;
    aspect =
        each->option->fit == SPATE_FIT_COVER ? aspect / spate_view_aspect(&each->file.view) : 1;
    if (each->option->fit != SPATE_FIT_ANY &&
        (fitted->image.width != frame->width || fitted->image.height != frame->height ||
         aspect != 1)) {
        if (each->option->fit == SPATE_FIT_SAME) {
            set_failure(error, "it is %dx%d, but --%s is %dx%d", frame->width, frame->height,
                        each->option->name, fitted->image.width, fitted->image.height);
            return NULL;
        }
        pipeline_init();
        if (!picture_cover(&copies->scaled, fitted, frame->width, frame->height, aspect, error))
            return NULL;
        copies->scaled.profile = fitted->profile ? g_bytes_ref(fitted->profile) : NULL;
        fitted = &copies->scaled;
    }
    if (g_strcmp0(each->option->unit, SPATE_MATTE) == 0)
        return &fitted->image;
    fitted = picture_in_profile(fitted, source->profile, picture_sample_bytes(source),
                                &copies->converted, error);
    if (!fitted)
        g_prefix_error(error, "cannot convert %s to its colours: ", each->path);
    return fitted ? &fitted->image : NULL;
}

static gboolean add_extra(spate_call *call, void *params, const extra *each, fitted_picture *copies,
                          const picture *source, GError **error)
{
    const spate_image *image = &each->file.picture.image;
    if (each->option->type == SPATE_OPTION_ARRAY)
        return TRUE;
    if (each->file.view.kind == SPATE_PICTURE && source->image.format &&
        !(image = fit_picture(each, copies, source, spate_view_aspect(&call->in[0]), error)))
        return FALSE;
    if (!each->input)
        *spate_option_image(each->option, params) = image;
    else
        call->in[each->input] = image->format ? spate_view_of_image(image) : each->file.view;
    return TRUE;
}

static gboolean fit_colors(const spate_schema *schema, void *params, const picture *source,
                           GError **error)
{
    for (const spate_option *option = schema->options; option->name; option++) {
        if (option->type != SPATE_OPTION_COLOR)
            continue;
        int *color = G_STRUCT_MEMBER_P(params, option->offset);
        if (*color != SPATE_NO_COLOR && !color_in_profile(color, source->profile, error))
            return FALSE;
    }
    return TRUE;
}

static void warn_of_extras(task *job, const invocation *self)
{
    for (int i = 0; i < self->extra_count; i++)
        task_warn_of_still(job, self->extras[i].path, &self->extras[i].file.picture);
}

static gboolean is_key(const spate_op *op)
{
    return g_str_equal(op->name, "key");
}

static void read_report(task *job, const spate_op *op, const spate_call *call)
{
    for (const spate_report_field *field = op->report_fields; field && field->name; field++) {
        g_autofree char *key = g_strdelimit(g_strdup(field->name), "-", '_');
        const void *value = (const guint8 *)call->report + field->offset;
        if (field->type == SPATE_FIELD_COLOR)
            json_set_text(job->figures, key,
                          spate_option_print_color((spate_color_text){0}, *(const int *)value));
        else if (field->type == SPATE_FIELD_SHARE)
            json_object_set_double_member(job->figures, key,
                                          round(*(const float *)value * 1e3) / 1e3);
        else if (field->type == SPATE_FIELD_NUMBER && isfinite(*(const double *)value))
            json_object_set_double_member(job->figures, key, *(const double *)value);
    }
    const char *warning = op->warning ? op->warning(call->report, call->params) : NULL;
    if (warning)
        task_warn(job, warning);
}

static gboolean shows_report(const spate_op *op)
{
    gboolean shows = op->warning != NULL;
    for (const spate_report_field *field = op->report_fields; field && field->name; field++)
        shows |= field->type != SPATE_FIELD_COUNTS;
    return shows;
}

static gboolean apply(task *job, const spate_op *op, spate_call *call, operand *source,
                      const operand *result, GError **error)
{
    if (job->options->needs.follows_pixels && source->picture.nodata.mask)
        return move_around_nodata(op, call, &source->picture, error);
    if (op->traits & SPATE_COUNTS_LEVELS && source->picture.nodata.mask)
        return result->view.kind == SPATE_PICTURE
                   ? levels_around_nodata(call->context, &source->picture, &result->picture,
                                          call->params, error)
                   : count_around_nodata(op, call, &source->picture, error);
    g_auto(picture) visible = {0};
    if (op->traits & SPATE_SKIPS_TRANSPARENT && source->picture.nodata.mask) {
        if (!nodata_to_alpha(&visible, &source->picture, error))
            return FALSE;
        call->in[0].image = visible.image;
    }
    g_autofree void *figures = call->report = shows_report(op) ? g_malloc0(op->report_size) : NULL;
    spate_error reason;
    if (job->options->needs.shows_nan && picture_is_raster(&source->picture)
            ? !run_kernel_around_nodata(op, call, &source->picture, &result->picture, error)
            : !SUCCEEDS(spate_op_run(op, call, &reason), error))
        return FALSE;
    if (figures)
        read_report(job, op, call);
    return TRUE;
}

static spate_format common_format(spate_format a, spate_format b)
{
    const spate_format_info *first = spate_format_describe(a), *second = spate_format_describe(b);
    const gboolean is_deep = first->depth > 8 || second->depth > 8;
    if (MAX(a, b) <= SPATE_FORMAT_GRAY16)
        return MAX(a, b);
    return is_deep                         ? SPATE_FORMAT_RGBA64
           : first->alpha || second->alpha ? SPATE_FORMAT_RGBA
                                           : SPATE_FORMAT_RGB;
}

/* Its image options are inputs like the first, and not settings. */
static gboolean is_math(const spate_op *op)
{
    return g_str_equal(op->name, "math");
}

static gboolean is_kernel(const spate_op *op)
{
    return g_str_equal(op->name, "kernel");
}

/* An expression or a mix has no data wherever one of its pictures has none, or a result is NaN. */
static gboolean join_nodata(const invocation *self, const spate_call *call, picture *source,
                            GError **error)
{
    if (!is_math(self->op) && !g_str_equal(self->op->name, "mix"))
        return TRUE;
    gboolean is_raster = picture_is_raster(source);
    for (int i = 0; i < self->extra_count; i++)
        is_raster |= picture_is_raster(&self->extras[i].file.picture);
    g_auto(picture) undefined = {0};
    /* First, since joining may change the source's samples. */
    if (is_raster && is_math(self->op) && !mask_nan_results(&undefined, call, error))
        return FALSE;
    for (int i = 0; i < self->extra_count; i++)
        if (!nodata_join(source, &self->extras[i].file.picture, error))
            return FALSE;
    return nodata_join(source, &undefined, error);
}

static gboolean compute(task *job, const invocation *self, operand *source, operand *result,
                        GError **error)
{
    spate_any_params params = self->params;
    spate_call call = {.params = &params, .in = {source->view}, .time = self->time};
    fitted_picture copies[MAX_EXTRAS] = {0};
    if (is_kernel(self->op))
        ((spate_kernel_params *)&params)->refuses_nan = picture_is_raster(&source->picture);
    warn_of_extras(job, self);
    gboolean done = fit_colors(self->op->schema, &params, &source->picture, error);
    for (int i = 0; done && i < self->extra_count; i++) {
        const extra *each = &self->extras[i];
        done = add_extra(&call, &params, each, &copies[i], &source->picture, error) &&
               (each->option->fit != SPATE_FIT_SAME ||
                check_same_grid(&source->picture, job->item->input, &each->file.picture, each->path,
                                error));
    }

    /* The result has room for the colour, depth and alpha of every input. */
    spate_view richest = source->view.kind ? source->view : self->blank;
    for (int i = 1; i < spate_op_inputs(self->op); i++)
        if (richest.kind == SPATE_PICTURE && call.in[i].kind == SPATE_PICTURE)
            richest.image.format = common_format(richest.image.format, call.in[i].image.format);
    for (int i = 0; i < self->extra_count && is_math(self->op); i++)
        if (picture_sample_bytes(&self->extras[i].file.picture) > 1)
            richest.image.format = common_format(richest.image.format, SPATE_FORMAT_GRAY16);
    done = done &&
           operand_init_result(result, self->op, &richest, &params,
                               job->output_type == FILE_JPEG ? job->gpu : NULL, error) &&
           (call.context = task_context(job, error));
    call.out = result->view;
    done = done && apply(job, self->op, &call, source, result, error) &&
           join_nodata(self, &call, &source->picture, error);
    for (int i = 0; i < MAX_EXTRAS; i++) {
        picture_clear(&copies[i].scaled);
        picture_clear(&copies[i].converted);
    }
    return done;
}

/* Convert's padding, and any bars between that and what is left of the source. */
static margins bars_of(const spate_convert_params *params, spate_transform to_source,
                       const spate_view *source, const spate_view *result)
{
    const spate_transform to_result = transform_inverse(to_source);
    const double x[] = {params->crop_left, source->width - params->crop_right};
    const double y[] = {params->crop_top, source->height - params->crop_bottom};
    double low[2], high[2];
    for (int axis = 0; axis < 2; axis++) {
        const double *row = to_result.at[axis];
        const double first = row[0] * x[0] + row[1] * y[0] + row[2];
        const double last = row[0] * x[1] + row[1] * y[1] + row[2];
        low[axis] = MIN(first, last), high[axis] = MAX(first, last);
    }
    return (margins){MAX(params->pad_left, low[0]), MAX(params->pad_top, low[1]),
                     MAX(params->pad_right, result->width - high[0]),
                     MAX(params->pad_bottom, result->height - high[1])};
}

static void inherit(const task *job, const invocation *self, operand *source, operand *result)
{
    if (!job->options->needs.follows_pixels) {
        picture_inherit(&result->picture, &source->picture);
        return;
    }
    pixel_move move = {.old_aspect = spate_view_aspect(&source->view),
                       .aspect = spate_view_aspect(&result->view)};
    move.is_affine =
        self->op->to_input(&move.to_source, &result->view, &source->view, &self->params);
    if (move.is_affine && g_str_equal(self->op->name, "convert"))
        move.bars = bars_of((const spate_convert_params *)&self->params, move.to_source,
                            &source->view, &result->view);
    picture_follow(&result->picture, &source->picture, &move);
}

static gboolean process_light(task *job, const invocation *self, operand *source, operand *result,
                              GError **error)
{
    g_auto(light_picture) light = {0};
    if (!operand_init_result(result, self->op, &source->view, &self->params, NULL, error) ||
        !filter_light(job, self->op, &self->params, source, &light, error))
        return FALSE;
    inherit(job, self, source, result);
    return light_write(job, &light, &result->picture, error);
}

static gboolean process_file(task *job, gpointer data, GError **error)
{
    const invocation *self = data;
    g_auto(operand) source = {0};
    g_auto(operand) result = {0};
    if (self->key.background_video)
        return FAIL(error, "it is a picture, so it takes --background-image and not a video");
    if ((job->output_type == FILE_JPEG || item_is_jpeg(job->item)) &&
        !task_use_gpu_codecs(job, error))
        return FALSE;
    if ((self->kind && !operand_read(&source, self->kind, job, job->item->input, error)) ||
        !operand_fit_colors(&source, self->op, &self->params, error))
        return FALSE;
    if (task_filters_light(job, &source.picture))
        return process_light(job, self, &source, &result, error);
    if (!compute(job, self, &source, &result, error))
        return FALSE;
    if (source.view.kind == SPATE_PICTURE && result.view.kind == SPATE_PICTURE)
        inherit(job, self, &source, &result);
    const unsigned traits = spate_op_traits(self->op, &self->params);
    result.picture.was_opaque |=
        traits & SPATE_REMOVES_ALPHA ||
        (source.picture.was_opaque && traits & SPATE_MAKES_COLOR && !(traits & SPATE_MAKES_ALPHA));
    if (traits & SPATE_SETS_FORMAT)
        result.picture.was_grey = result.picture.was_opaque = FALSE;
    picture_clear(&source.picture);
    return operand_write(&result, &self->op->output, job, error);
}

/* Video */

static gboolean process_video(task *job, gpointer data, GError **error)
{
    const invocation *self = data;
    const spate_op *op = self->op;
    g_autofree char *name =
        op->element ? g_strdup(op->element) : g_strconcat("spate", op->name, NULL);
    GstElement *element = pipeline_make(name, error);
    if (!element)
        return FALSE;
    pipeline_set_options(element, op->schema, &self->params);
    for (int i = 0; i < self->extra_count; i++)
        g_object_set(element, self->extras[i].option->name, self->extras[i].path, NULL);
    warn_of_extras(job, self);

    const unsigned traits = spate_op_traits(op, &self->params);
    video_alpha alpha = traits & SPATE_MAKES_ALPHA                            ? ALPHA_MADE
                        : traits & (SPATE_MAKES_OPAQUE | SPATE_REMOVES_ALPHA) ? ALPHA_REMOVED
                                                                              : ALPHA_KEPT;
    if (self->key.background_video)
        alpha = ALPHA_REMOVED;
    /* Let the operation lay its result over black, which is quicker than the writer doing it. */
    if (alpha == ALPHA_MADE && spate_schema_find(op->schema, "background-color") &&
        !video_holds_alpha(job)) {
        task_warn(job, "the result holds no alpha, so the background is black. --background-color "
                       "or --background-image gives another; " ALPHA_ADVICE);
        g_object_set(element, "background-color", "black", NULL);
        alpha = ALPHA_REMOVED;
    }
    if (!is_key(op))
        return video_filter(job, element, alpha, error);
    key_findings findings = {(const spate_key_params *)&self->params};
    key_follow_clip(&findings, element);
    return video_filter_over(job, element, self->key.background_video, alpha, key_report_clip,
                             &findings, error);
}

/* Flags */

typedef struct operand_flags {
    const spate_image *inputs[SPATE_MAX_INPUTS];
    const char *size;
    double time;
} operand_flags;

static void set_operand_defaults(void *params)
{
    *(operand_flags *)params = (operand_flags){.size = "1920x1080"};
}

/* A flag for each input after the first, or --size and --time if there is no input. */
static void describe_operands(spate_option *options, const spate_op *op)
{
    if (spate_op_inputs(op) == 0) {
        options[0] = (spate_option){"size", "In pixels", SPATE_TEXT(operand_flags, size),
                                    .unit = "WIDTHxHEIGHT"};
        options[1] = (spate_option){"time", "Of the frame to draw, in seconds",
                                    SPATE_NUMBER(operand_flags, time, 0, 1e9), .unit = "s"};
    }
    for (int i = 1; i < spate_op_inputs(op); i++)
        options[i - 1] = (spate_option){op->inputs[i].name, op->inputs[i].help, SPATE_OPTION_IMAGE,
                                        sizeof(void *) * (size_t)i,
                                        .fit = op->shape ? SPATE_FIT_ANY : SPATE_FIT_SAME};
}

static gboolean read_extra(invocation *self, const flags *options, const spate_option *option,
                           int input, GError **error)
{
    const char *path = flags_file(options, option);
    if (!path)
        return !input || FAIL(error, "--%s is needed", option->name);
    extra *each = &self->extras[self->extra_count++];
    *each = (extra){option, input, path};
    const gboolean is_points = option->type == SPATE_OPTION_ARRAY;
    if (is_points)
        *spate_option_array(option, &self->params) = &each->file.view.array;
    else if (!input)
        *spate_option_image(option, &self->params) = &each->file.picture.image;
    if (is_points ? operand_read_points(&each->file, path, error)
                  : operand_read(&each->file, input ? self->op->inputs[input].kind : SPATE_PICTURE,
                                 NULL, path, error))
        return TRUE;
    g_prefix_error(error, "--%s %s: ", option->name, path);
    return FALSE;
}

static gboolean read_extras(invocation *self, const flags *options, const spate_option *of_inputs,
                            GError **error)
{
    for (const spate_option *option = self->op->schema->options; option->name; option++)
        if (spate_option_is_file(option) && !read_extra(self, options, option, 0, error))
            return FALSE;
    for (int i = 1; i < spate_op_inputs(self->op); i++)
        if (!read_extra(self, options, &of_inputs[i - 1], i, error))
            return FALSE;
    return TRUE;
}

/* The longest side that still shows its faces and numbers at this length, which is 0 for any. */
static int unshrunk(int side)
{
    enum {
        MAX_SHRINK = 4,
    };
    return side > 0 && side < G_MAXINT / MAX_SHRINK ? side * MAX_SHRINK : G_MAXINT;
}

static spate_size max_unhidden(const invocation *self, unsigned traits)
{
    const spate_convert_params *params = (const spate_convert_params *)&self->params;
    if (!(traits & SPATE_HIDES_NOTHING))
        return (spate_size){0};
    if (!g_str_equal(self->op->name, "convert"))
        return (spate_size){G_MAXINT, G_MAXINT};
    const int width = unshrunk(params->size.width), height = unshrunk(params->size.height);
    return params->rotate % 2 ? (spate_size){height, width} : (spate_size){width, height};
}

static picture_needs needs_of(const invocation *self)
{
    const unsigned traits = spate_op_traits(self->op, &self->params);
    picture_needs needs = {
        .dark = traits & SPATE_NEEDS_CONTRAST   ? DARK_IS_REFUSED
                : traits & SPATE_HAS_THRESHOLDS ? DARK_IS_WARNED_OF
                                                : DARK_IS_TAKEN,
        .finds_edges = (traits & SPATE_MAKES_EDGES) != 0,
        .reads_neighbours = (traits & SPATE_READS_NEIGHBOURS) != 0,
        .uses_8_bits = (traits & SPATE_READS_8_BITS) != 0,
        .makes_matte = (traits & SPATE_MAKES_MATTE) != 0,
        .keeps_scene = (traits & SPATE_KEEPS_SCENE) != 0,
        .max_unhidden = max_unhidden(self, traits),
        .mixes_colors = self->extra_count > 0,
        .moves_pixels = (traits & SPATE_MOVES_PIXELS) != 0,
        .follows_pixels = traits & SPATE_MOVES_PIXELS && self->op->to_input,
        .runs_kernel = is_kernel(self->op),
    };
    const spate_kernel *kernel =
        needs.runs_kernel ? ((const spate_kernel_params *)&self->params)->kernel : NULL;
    needs.shows_nan = kernel && !needs.moves_pixels &&
                      spate_private_kernel_ends(kernel).in_type == SPATE_TYPE_FLOAT32;
    if (is_math(self->op)
            ? spate_private_math_may_give_nan((const spate_math_params *)&self->params)
            : needs.runs_kernel && self->op->output.types & SPATE_BIT(SPATE_TYPE_FLOAT32))
        needs.keeps_nan = self->op->name;
    for (int i = 0; i < self->extra_count; i++)
        if (self->extras[i].option->type == SPATE_OPTION_IMAGE &&
            self->extras[i].option->fit == SPATE_FIT_SAME)
            needs_add_still(&needs, self->extras[i].path);
    needs.could_follow_pixels = needs.follows_pixels;
    needs.resamples = needs.moves_pixels && !(traits & SPATE_TAKES_ANY_SIZE);
    needs.counts_levels = (traits & (SPATE_COUNTS_LEVELS | SPATE_SKIPS_TRANSPARENT)) != 0;
    for (const spate_option *option = self->op->schema->options; option->name; option++)
        needs.mixes_colors |= option->type == SPATE_OPTION_COLOR &&
                              spate_option_get(option, &self->params) != SPATE_NO_COLOR;
    return needs;
}

/* Whether it takes video too. */
static gboolean filters_media(const spate_op *op)
{
    return spate_op_inputs(op) == 1 && op->inputs[0].kind == SPATE_PICTURE &&
           op->output.kind == SPATE_PICTURE;
}

static int is_picture_extension(const char *extension)
{
    return file_type_of(extension) != FILE_OTHER && !file_is_video(file_type_of(extension));
}

/* For an operation that takes both, whether the arguments speak of grids rather than pictures. */
static gboolean names_grids(const flags *options)
{
    const char *in = file_extension(options->operands[0]);
    return is_table_extension(in) || is_table_extension(options->format) ||
           (file_type_of(in) == FILE_OTHER &&
            is_table_extension(file_extension(options->operands[options->operand_count - 1])));
}

static int execute(invocation *self, const command *subcommand, const flags *options,
                   const char *size)
{
    static const char *const pictures[] = {"png",  "jpg",  "jpeg", "tif",
                                           "tiff", "webp", "exr",  NULL};
    static const char *const numbers[] = {"csv", "npy", NULL};
    static const char *const grids[] = {"npy", "csv", NULL};
    const spate_op *op = self->op;
    const char *const *operands = (const char *const *)options->operands;
    const char *out = operands[options->operand_count - 1];
    const gboolean is_heavy = (spate_op_traits(op, &self->params) & SPATE_IS_HEAVY) != 0;
    const batch steps = {process_file, process_video, self, media_flag_affects,
                         GAINS_JPEG_CODECS | (is_heavy ? GAINS_HEAVY_WORK : 0)};
    const gboolean filters_grids = op->inputs[0].types && names_grids(options);
    self->kind = filters_grids ? SPATE_ARRAY : op->inputs[0].kind;
    if (filters_media(op) && !filters_grids)
        return media_run(subcommand, options, operands, options->operand_count - 1, out, &steps);
    if (filters_grids &&
        is_picture_extension(options->format ? options->format : file_extension(out)))
        return usage_error(
            subcommand,
            "a grid gives a grid, as npy or csv; spate colormap makes a picture of one");
    if (options->operand_count > 2)
        return usage_error(subcommand, "for several grids, give their folder as IN");

    const file_kinds kinds = {
        self->kind == SPATE_PICTURE ? is_picture_extension : is_table_extension,
        filters_grids                      ? grids
        : op->output.kind == SPATE_PICTURE ? pictures
                                           : numbers,
    };
    g_auto(worklist) work = {0};
    g_autoptr(GError) error = NULL;
    if (!(op->inputs[0].name
              ? worklist_of_files(&work, operands[0], out, options, &kinds, &error)
              : flags_parse_size("size", size, &self->blank.width, &self->blank.height, &error) &&
                    worklist_of_generated(&work, out, options, kinds.formats, &error)) ||
        !media_check_flags(options, &work, &error))
        return usage_error(subcommand, "%s", error->message);
    return batch_execute(options, &work, &steps);
}

/* The second output of `spate key` is a batch of its own, and so is checked, skipped and committed
 * as any other is. */
static int write_matte(invocation *self, const command *subcommand, flags *options)
{
    ((spate_key_params *)&self->params)->view = SPATE_KEY_VIEW_MATTE;
    self->key.background_video = NULL;
    char **out = &options->operands[options->operand_count - 1];
    g_free(*out);
    *out = g_strdup(self->key.matte);
    g_hash_table_insert(options->chosen, g_strdup("--view"), g_strdup("matte"));
    options->needs = needs_of(self);
    describe_light(options, self->op, &self->params);
    return execute(self, subcommand, options, NULL);
}

int operation_run(const command *subcommand, int argc, char **argv, flag_set more,
                  operation_prepare_fn *prepare)
{
    invocation self = {subcommand->op};
    spate_option of_operands[SPATE_MAX_INPUTS] = {0};
    describe_operands(of_operands, self.op);
    const spate_schema operand_schema = {"operands", sizeof(operand_flags), set_operand_defaults,
                                         of_operands};
    operand_flags given = {0};
    g_auto(flags) options = {0};
    const flag_set sets[] = {
        {self.op->schema, &self.params},
        is_key(self.op) ? (flag_set){&key_flags_schema, &self.key}
                        : (flag_set){&operand_schema, &given},
        filters_media(self.op) ? media_flags(&options, TRUE) : picture_flags(&options, self.op),
        more,
        {0},
    };
    if (!flags_parse(&options, subcommand, argc, argv, sets))
        return EXIT_USAGE;

    g_autoptr(GError) error = NULL;
    if (prepare && !(self.op = prepare(&self.params, more.params, &error)))
        return usage_error(subcommand, "%s", error->message);
    spate_error reason;
    const gboolean is_read =
        read_extras(&self, &options, of_operands, &error) &&
        (!self.op->schema->check ||
         SUCCEEDS(self.op->schema->check(&self.params, &reason), &error)) &&
        (!is_key(self.op) ||
         key_flags_check(&self.key, (spate_key_params *)&self.params, &options, &error));
    options.needs = needs_of(&self);
    for (int i = 0; is_read && options.needs.reads_neighbours && i < self.extra_count; i++)
        nodata_fill(&self.extras[i].file.picture);
    describe_light(&options, self.op, &self.params);
    self.time = given.time;
    int status = is_read ? execute(&self, subcommand, &options, given.size)
                         : usage_error(subcommand, "%s", error->message);
    if (self.key.matte && status != EXIT_USAGE && !interrupted()) {
        const int second = write_matte(&self, subcommand, &options);
        status = MAX(status, second);
    }
    for (int i = 0; i < self.extra_count; i++)
        operand_clear(&self.extras[i].file);
    return status;
}

static int run(const command *subcommand, int argc, char **argv)
{
    return operation_run(subcommand, argc, argv, (flag_set){0}, NULL);
}

command operation_command(const spate_op *op)
{
    return (command){
        .name = op->name,
        .operands = op->inputs[0].name ? "IN OUT" : "OUT",
        .summary = op->summary,
        .formats = filters_media(op)                  ? NULL
                   : op->output.kind == SPATE_PICTURE ? "For a folder: " WRITABLE_PICTURES
                                                        " (default: png)"
                                                      : "For a folder: csv (default) or npy",
        .examples = op->examples,
        .run = run,
        .takes_many = filters_media(op),
        .op = op,
    };
}
