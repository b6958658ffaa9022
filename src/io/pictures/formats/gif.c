/* A GIF's first frame, through giflib. */
#include <gif_lib.h>

#include "io/pictures/module.h"

static int read_bytes(GifFileType *gif, GifByteType *bytes, int count)
{
    return (int)fread(bytes, 1, (size_t)count, gif->UserData);
}

static gboolean fail(FILE *file, int code, GError **error)
{
    const char *reason = feof(file) ? "the file is cut short" : GifErrorString(code);
    return FAIL(error, "cannot decode the GIF: %s", reason ? reason : "it has no picture");
}

/* Moves to the next frame's pixels, and keeps the comments on the way. */
static gboolean find_frame(GifFileType *gif, int *transparent, metadata *found)
{
    GifRecordType record;
    while (DGifGetRecordType(gif, &record) && record != TERMINATE_RECORD_TYPE) {
        if (record == IMAGE_DESC_RECORD_TYPE)
            return DGifGetImageDesc(gif);
        int code = 0;
        GifByteType *block = NULL;
        GraphicsControlBlock control;
        if (!DGifGetExtension(gif, &code, &block))
            return FALSE;
        if (code == GRAPHICS_EXT_FUNC_CODE && block &&
            DGifExtensionToGCB(block[0], block + 1, &control))
            *transparent = control.TransparentColor;
        keyed_text *comment = code == COMMENT_EXT_FUNC_CODE && block
                                  ? metadata_add_text(found, COMMENT_KEY, "", 0)
                                  : NULL;
        while (block) {
            if (comment)
                g_string_append_len(comment->value, (const char *)block + 1, block[0]);
            if (!DGifGetExtensionNext(gif, &block))
                return FALSE;
        }
    }
    return FALSE;
}

static gboolean read_row(const picture *self, GifFileType *gif, int y, int transparent,
                         GifPixelType *indices)
{
    const GifImageDesc *frame = &gif->Image;
    const ColorMapObject *palette = frame->ColorMap ? frame->ColorMap : gif->SColorMap;
    if (!palette)
        gif->Error = D_GIF_ERR_NO_COLOR_MAP;
    if (!palette || !DGifGetLine(gif, indices, frame->Width))
        return FALSE;
    const size_t bytes = picture_pixel_bytes(self);
    guint8 *row = picture_row(self, (guint32)(frame->Top + y)) + (size_t)frame->Left * bytes;
    for (size_t x = 0; x < (size_t)frame->Width; x++) {
        const GifColorType color =
            indices[x] < palette->ColorCount ? palette->Colors[indices[x]] : (GifColorType){0};
        const guint8 alpha = indices[x] == transparent ? 0 : G_MAXUINT8;
        memcpy(row + x * bytes, (guint8[]){color.Red, color.Green, color.Blue, alpha}, bytes);
    }
    return TRUE;
}

static gboolean decode(picture *self, GifFileType *gif, GError **error)
{
    int transparent = NO_TRANSPARENT_COLOR;
    if (!find_frame(gif, &transparent, &self->metadata))
        return fail(gif->UserData, gif->Error, error);
    /* As in browsers, the canvas grows to hold the frame, and is transparent around it. */
    const GifImageDesc *frame = &gif->Image;
    const int width = MAX(gif->SWidth, frame->Left + frame->Width);
    const int height = MAX(gif->SHeight, frame->Top + frame->Height);
    const gboolean alpha =
        transparent != NO_TRANSPARENT_COLOR || frame->Width < width || frame->Height < height;
    if (!check_picture_size((guint32)frame->Width, (guint32)frame->Height, error) ||
        !picture_init_for(self, (pixel_layout){3, alpha, 1}, (guint32)width, (guint32)height,
                          error))
        return FALSE;
    if (alpha)
        memset(self->image.data[0], 0, (size_t)self->image.stride[0] * (size_t)height);

    static const struct {
        int first, step;
    } passes[] = {{0, 1}, {0, 8}, {4, 8}, {2, 4}, {1, 2}};
    g_autofree GifPixelType *indices = g_malloc((size_t)frame->Width);
    for (int pass = frame->Interlace ? 1 : 0; pass < (frame->Interlace ? 5 : 1); pass++)
        for (int y = passes[pass].first; y < frame->Height; y += passes[pass].step)
            if (!read_row(self, gif, y, transparent, indices))
                return fail(gif->UserData, gif->Error, error);
    return TRUE;
}

/* Errors are ignored here, because the frame has been read already. */
static void read_later_comments(GifFileType *gif, metadata *found)
{
    GifByteType *block = NULL;
    while (find_frame(gif, &(int){0}, found) && DGifGetCode(gif, &(int){0}, &block))
        while (block)
            if (!DGifGetCodeNext(gif, &block))
                return;
}

static gboolean read_gif(picture *self, picture_input *input, GError **error)
{
    int code = 0;
    GifFileType *gif = DGifOpen(input->file, read_bytes, &code);
    if (!gif)
        return fail(input->file, code, error);
    const gboolean read = decode(self, gif, error);
    if (read)
        read_later_comments(gif, &self->metadata);
    DGifCloseFile(gif, &code);
    return read;
}

const picture_module spate_picture_module = {SPATE_VERSION, read_gif};
