#include "io/video/write/user_data.h"

#include <unistd.h>

#include "io/video/spans.h"
#include "io/video/write/codecs.h"
#include "io/video/write/grafts.h"

#define XMP_UUID "\xbe\x7a\xcf\xcb\x97\xa9\x42\xe8\x9c\x71\x99\x94\x91\xe3\xaf\xac"
/* Boxes that are carried as tags or chapters, or that describe the input's own encoding. */
#define ACCOUNTED_FOR "meta,chpl,loci,hnti,free,skip,WLOC,SelO,AllF,\251swr,\251too,\251enc"
/* XMP's and Adobe's timecode, and a GoPro's highlights. */
#define TIMED "XMP_,\251TIM,HMMT,GPMF"
/* Items of iTunes's list that are carried in another way, or describe the input's own encoding. */
#define ITEMS_ACCOUNTED_FOR "covr,----,free,\251too"
#define ITEMS_READ_AS_TAGS                                                                       \
    "\251nam,\251ART,\251alb,\251day,\251cmt,\251gen,\251wrt,\251grp,\251lyr,\251enc,\251xyz,"   \
    "aART,"                                                                                      \
    "catg,cpil,cprt,desc,disk,egid,gnre,hdvd,keyw,ldes,pcst,pgap,purd,rtng,soaa,soal,soar,soco," \
    "sonm,sosn,stik,trkn,tven,tves,tvnn,tvsh,tvsn"

enum {
    TYPE_BYTES = 4,
    VERSION_BYTES = 4,
    UUID_BYTES = 16,
    MAX_BOXES = 256,
    MAX_BYTES = 1 << 20, /* of a box */
};

typedef struct copying {
    muxer *result;
    GString *unheld, *stale; /* the names of the boxes that are left out */
} copying;

static void add_name(GString *list, const char *type)
{
    g_string_append(list, list->len ? ", " : "");
    for (int i = 0; i < TYPE_BYTES; i++)
        g_string_append_unichar(list, g_unichar_isprint((guint8)type[i]) ? (guint8)type[i] : '?');
}

/* Looks for a JPEG or a PNG, as it is or in base 64. */
static gboolean has_picture(const GByteArray *bytes)
{
    static const char *const starts[] = {"\xff\xd8\xff", "\x89PNG", "/9j/", "iVBORw"};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (memmem(bytes->data, bytes->len, starts[i], strlen(starts[i])))
            return TRUE;
    return FALSE;
}

static void copy_box(const copying *self, const char *type, span content)
{
    const video_job *job = self->result->job;
    if (content.start >= content.end || is_listed(type, ACCOUNTED_FOR))
        return;
    if (!muxer_is_quicktime(self->result)) {
        /* Those with a copyright sign are text, of which the usual ones are tags by now. */
        if (*type != '\251')
            add_name(self->unheld, type);
        return;
    }
    g_autoptr(GByteArray) bytes =
        content.end - content.start <= MAX_BYTES ? span_read(content) : NULL;
    if (!bytes || has_picture(bytes) || (job->start > 0 && is_listed(type, TIMED)))
        add_name(self->stale, type);
    else
        grafts_add_user_data(self->result, box_wrap(type, g_steal_pointer(&bytes)));
}

static gboolean read_before(span content, void *bytes, int size)
{
    return content.end && pread(content.file, bytes, (size_t)size, content.start - size) == size;
}

static void copy_items(const copying *self, span meta)
{
    if (box_child(meta, "keys", 0, 0).end) /* Its items are free-form tags. */
        return;
    const span list = box_child(meta, "ilst", 0, 0);
    for (int i = 0; i < MAX_BOXES; i++) {
        const span item = box_child(list, NULL, i, 0);
        char type[TYPE_BYTES + 1] = {0};
        if (!read_before(item, type, TYPE_BYTES))
            return;
        if (is_listed(type, ITEMS_ACCOUNTED_FOR))
            continue;
        GByteArray *bytes = muxer_is_quicktime(self->result) && item.end - item.start <= MAX_BYTES
                                ? span_read(item)
                                : NULL;
        if (bytes)
            grafts_add_item(self->result, box_wrap(type, bytes));
        else if (!is_listed(type, ITEMS_READ_AS_TAGS))
            add_name(self->unheld, type);
    }
}

void user_data_copy(muxer *result, const demuxer *file)
{
    const video_job *job = result->job;
    if (!demuxer_is(file, "mov") || job->encoding.strips_metadata)
        return;
    g_autoptr(GString) unheld = g_string_new(NULL), stale = g_string_new(NULL);
    const copying self = {result, unheld, stale};
    const span whole = span_of_file(fileno(file->file));
    const span all = box_child(box_child(whole, "moov", 0, 0), "udta", 0, 0);
    for (int i = 0; i < MAX_BOXES; i++) {
        const span box = box_child(all, NULL, i, 0);
        char type[TYPE_BYTES + 1] = {0};
        if (!read_before(box, type, TYPE_BYTES))
            break;
        copy_box(&self, type, box);
    }
    copy_items(&self, box_child(all, "meta", 0, VERSION_BYTES));
    for (int i = 0; i < MAX_BOXES; i++) {
        const span box = box_child(whole, "uuid", i, UUID_BYTES);
        char id[UUID_BYTES];
        if (!read_before(box, id, UUID_BYTES))
            break;
        if (memcmp(id, XMP_UUID, UUID_BYTES) == 0)
            copy_box(&self, "XMP_", box);
    }
    /* Samsung's trailer, which marks slow motion by the frames' old layers. */
    if (box_child(whole, "sefd", 0, 0).end)
        add_name(stale, "sefd");

    if (unheld->len)
        host_warn(job, "%s cannot hold its user data (%s)", container_name(job->container),
                  unheld->str);
    if (stale->len)
        host_warn(job, "its user data (%s) is left out: it shows or times the frames as they were",
                  stale->str);
}
