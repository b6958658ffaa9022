#include "io/pictures/animation.h"

#include <errno.h>

#include "io/pictures/module.h"

struct animation {
    const picture_module *webp;
    struct webp_frames *frames;
};

animation *animation_open(const char *path, GError **error)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        set_failure(error, "%s", g_strerror(errno));
        return NULL;
    }
    g_autoptr(GBytes) bytes = read_whole_file(file, error);
    fclose(file);
    animation self = {bytes ? picture_module_load("webp", error) : NULL};
    self.frames = self.webp ? self.webp->open_frames(bytes, error) : NULL;
    return self.frames ? g_memdup2(&self, sizeof(self)) : NULL;
}

gboolean animation_next(animation *self, picture *frame, gint64 *duration_ms, GError **error)
{
    return self->webp->next_frame(self->frames, frame, duration_ms, error);
}

void animation_close(animation *self)
{
    self->webp->close_frames(self->frames);
    g_free(self);
}
