/* What applications do to a pipeline while it plays. */
#include "stress/rig.h"

TestSuite(streams, .init = rigs_begin, .fini = rigs_end);

Test(streams, every_element_is_in_a_rig)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (const rig_kind *kind = rig_kinds; kind->name; kind++)
        g_string_append_printf(all, "%s ", kind->description);
    g_autolist(GstPluginFeature) factories =
        gst_registry_get_feature_list(gst_registry_get(), GST_TYPE_ELEMENT_FACTORY);
    int count = 0;
    for (GList *each = factories; each; each = each->next) {
        g_autofree char *word = g_strconcat(GST_OBJECT_NAME(each->data), " ", NULL);
        if (g_str_has_prefix(word, "spate") && ++count)
            cr_expect(strstr(all->str, word), "%sis in none", word);
    }
    cr_assert_gt(count, 0);
}

RIG_TEST(streams, seeks, true)
{
    g_autoptr(rig) self = rig_new(number);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < scaled(400); i++) {
        if (i % 2)
            rig_set_state(self, GST_STATE_PAUSED);
        rig_play(self, g_rand_int_range(random, i == 0, 4));
        const gint64 time = g_rand_int_range(random, 0, 100) * GST_SECOND;
        GstEvent *seek = gst_event_new_seek(1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                            GST_SEEK_TYPE_SET, time, GST_SEEK_TYPE_NONE, 0);
        g_mutex_lock(&self->lock);
        self->seek = *self->kind->caps ? gst_event_get_seqnum(seek) : 0;
        g_mutex_unlock(&self->lock);
        /* The readers of files refuse, and play on. */
        const gboolean seeks = gst_element_send_event(self->pipeline, seek);
        cr_assert_eq(seeks, *self->kind->caps != NULL, "%s", self->kind->name);
        rig_play(self, 1);
        cr_assert(!seeks || self->first_time == (GstClockTime)time, "%s: %" GST_TIME_FORMAT,
                  self->kind->name, GST_TIME_ARGS(self->first_time));
    }
}

RIG_TEST(streams, flushes, true)
{
    g_autoptr(rig) self = rig_new(number);
    for (int i = 0; i < scaled(400); i++) {
        rig_play(self, 1 + i % 3);
        cr_assert(gst_element_send_event(self->source, gst_event_new_flush_start()));
        cr_assert(gst_element_send_event(self->source, gst_event_new_flush_stop(TRUE)));
    }
    rig_play(self, 8);
}

RIG_TEST(streams, renegotiation, *kind->caps)
{
    g_autoptr(rig) self = rig_new(number);
    for (int i = 1; i <= scaled(400); i++) {
        rig_play(self, 1 + i % 3);
        const guint64 before = self->new_caps;
        rig_set_caps(self, self->kind->caps[i % 2]);
        rig_play(self, 12);
        /* A waterfall's frames stay as they are, and so do a histogram and a tensor. */
        cr_assert(self->new_caps > before || strstr("waterfall chain tensor", self->kind->name),
                  "%s", self->kind->name);
    }
}

/* As from a source that is still negotiating while the pipeline stops. */
RIG_TEST(streams, a_stopped_element_offers_no_memory, true)
{
    g_autoptr(rig) self = rig_new(number);
    for (guint i = 0; i < self->ours->len; i++) {
        g_autoptr(GstPad) pad = gst_element_get_static_pad(self->ours->pdata[i], "sink");
        if (!pad)
            continue;
        rig_play(self, 2);
        rig_set_state(self, GST_STATE_PAUSED);
        g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
        rig_set_state(self, GST_STATE_READY);
        g_autoptr(GstQuery) drain = gst_query_new_drain();
        g_autoptr(GstQuery) allocation = gst_query_new_allocation(caps, TRUE);
        gst_pad_query(pad, drain);
        cr_expect_not(gst_pad_query(pad, allocation), "%s", self->kind->name);
    }
    rig_play(self, 2);
}

/* An element that stops closes its source pad first, and the stream's first events may come then.
 * Upstream takes anything but "flushing" for an error. An aggregator's inputs just wait instead. */
RIG_TEST(streams, a_half_stopped_element_is_flushing, !strstr("mix composite", kind->name))
{
    g_autoptr(rig) self = rig_new(number);
    for (guint i = 0; i < self->ours->len; i++) {
        const GstElement *element = self->ours->pdata[i];
        if (!element->sinkpads || !element->srcpads)
            continue;
        gst_element_set_locked_state(self->source, TRUE);
        rig_set_state(self, GST_STATE_PLAYING);
        gst_pad_set_active(element->srcpads->data, FALSE);
        gst_element_set_locked_state(self->source, FALSE);
        cr_assert(gst_element_sync_state_with_parent(self->source));
        while (gst_pad_get_task_state(self->source->srcpads->data) != GST_TASK_PAUSED)
            g_usleep(1000);
        /* This waits for the source's thread, and so for any error that it is about to post. */
        gst_element_set_state(self->source, GST_STATE_NULL);
        g_autofree char *error = rig_take_error(self);
        cr_expect_null(error, "%s: %s", GST_OBJECT_NAME(element), error);
    }
    rig_play(self, 2);
}

/* Numbers stay small, so that frames stay quick. */
static void change(GValue *value, GParamSpec *spec, GRand *random)
{
    const GEnumClass *choices =
        G_IS_PARAM_SPEC_ENUM(spec) ? G_PARAM_SPEC_ENUM(spec)->enum_class : 0;
    GValue number = G_VALUE_INIT;
    g_value_set_double(g_value_init(&number, G_TYPE_DOUBLE), g_rand_double_range(random, -2, 16));
    if (choices)
        g_value_set_enum(
            value, choices->values[g_rand_int_range(random, 0, (gint32)choices->n_values)].value);
    else if (G_VALUE_HOLDS_BOOLEAN(value))
        g_value_set_boolean(value, g_rand_boolean(random));
    else if (!G_VALUE_HOLDS_STRING(value) && g_value_transform(&number, value))
        g_param_value_validate(spec, value);
}

static void meddle(GObject *element, const char *fixed, GRand *random)
{
    guint count = 0;
    g_autofree GParamSpec **specs =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
    GParamSpec *spec = specs[g_rand_int_range(random, 0, (gint32)count)];
    g_auto(GValue) value = G_VALUE_INIT;
    g_auto(GValue) other = G_VALUE_INIT;
    g_object_get_property(element, spec->name, &value);
    if (!(spec->flags & G_PARAM_WRITABLE) ||
        !g_str_has_prefix(g_type_name(spec->owner_type), "GstSpate"))
        return;
    g_value_copy(&value, g_value_init(&other, spec->value_type));
    if (spec->flags & GST_PARAM_MUTABLE_PLAYING && !(fixed && strstr(fixed, spec->name)))
        change(&other, spec, random);
    g_object_set_property(element, spec->name, &other);
    g_usleep(200);
    g_object_set_property(element, spec->name, &value);
}

RIG_TEST(streams, properties_from_another_thread, true)
{
    g_autoptr(rig) self = rig_new(number);
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < scaled(4000); i++) {
        if (i % 20 == 0)
            rig_play(self, 2);
        meddle(self->ours->pdata[(guint)i % self->ours->len], self->kind->fixed, random);
    }
    rig_play(self, 8);
}

static gpointer come_and_go(gpointer self)
{
    gboolean works = TRUE;
    for (int i = 0; works && i < scaled(40); i++)
        works = rig_try(self, 10) && rig_try_state(self, GST_STATE_READY);
    return works ? self : NULL;
}

RIG_TEST(streams, eight_pipelines, true)
{
    rig *rigs[8];
    GThread *threads[8];
    for (int i = 0; i < 8; i++)
        rigs[i] = rig_new(number);
    for (int i = 0; i < 8; i++)
        threads[i] = g_thread_new("rig", come_and_go, rigs[i]);
    for (int i = 0; i < 8; i++) {
        cr_expect_not_null(g_thread_join(threads[i]));
        rig_free(rigs[i]);
    }
}
