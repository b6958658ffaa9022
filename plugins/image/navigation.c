#include "navigation.h"

#include <gst/video/navigation.h>
#include <math.h>

#define CLICK_ZOOM 2.0
#define WHEEL_ZOOM 1.25
#define KEY_PAN 0.1
#define LEAST_DRAG 3 /* pixels; a hand moves a little as it clicks */

enum {
    BUTTON_LEFT = 1,
    BUTTON_RIGHT = 3,
    WHEEL_UP, /* as X11 reports a wheel */
    WHEEL_DOWN,
};

static gboolean press_key(const gchar *key, GstSpateMove *move)
{
    static const struct {
        const gchar *key;
        GstSpateMove move;
    } keys[] = {
        {"Left", {-KEY_PAN, 0, 1}},
        {"Right", {KEY_PAN, 0, 1}},
        {"Up", {0, KEY_PAN, 1}},
        {"Down", {0, -KEY_PAN, 1}},
        {"plus", {0, 0, CLICK_ZOOM}},
        {"equal", {0, 0, CLICK_ZOOM}},
        {"+", {0, 0, CLICK_ZOOM}},
        {"=", {0, 0, CLICK_ZOOM}},
        {"KP_Add", {0, 0, CLICK_ZOOM}},
        {"-", {0, 0, 1 / CLICK_ZOOM}},
        {"KP_Subtract", {0, 0, 1 / CLICK_ZOOM}},
        {"minus", {0, 0, 1 / CLICK_ZOOM}},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++) {
        *move = keys[i].move;
        if (g_str_equal(key, keys[i].key))
            return TRUE;
    }
    return FALSE;
}

static gboolean drag(GstSpatePointer *pointer, double x, double y, int width, GstSpateMove *move)
{
    pointer->has_dragged |= hypot(x - pointer->x, y - pointer->y) >= LEAST_DRAG;
    if (!pointer->is_down || !pointer->has_dragged)
        return FALSE;
    *move = (GstSpateMove){(pointer->x - x) / width, (y - pointer->y) / width, 1};
    pointer->x = x;
    pointer->y = y;
    return TRUE;
}

static double press_button(GstSpatePointer *pointer, gint button, double x, double y)
{
    if (button == BUTTON_LEFT)
        *pointer = (GstSpatePointer){TRUE, FALSE, x, y};
    return button == BUTTON_RIGHT ? 1 / CLICK_ZOOM
           : button == WHEEL_UP   ? WHEEL_ZOOM
           : button == WHEEL_DOWN ? 1 / WHEEL_ZOOM
                                  : 1;
}

gboolean gst_spate_navigate(GstSpatePointer *pointer, GstEvent *event, int width, int height,
                            GstSpateMove *move)
{
    const gchar *key = NULL;
    gint button = 0;
    double x = 0, y = 0, turn = 0, magnification = 1;
    switch (gst_navigation_event_get_type(event)) {
    case GST_NAVIGATION_EVENT_KEY_PRESS:
        return gst_navigation_event_parse_key_event(event, &key) && press_key(key, move);
    case GST_NAVIGATION_EVENT_MOUSE_MOVE:
        return gst_navigation_event_parse_mouse_move_event(event, &x, &y) &&
               drag(pointer, x, y, width, move);
    case GST_NAVIGATION_EVENT_MOUSE_BUTTON_PRESS:
        gst_navigation_event_parse_mouse_button_event(event, &button, &x, &y);
        magnification = press_button(pointer, button, x, y);
        break;
    case GST_NAVIGATION_EVENT_MOUSE_BUTTON_RELEASE:
        gst_navigation_event_parse_mouse_button_event(event, &button, &x, &y);
        if (button == BUTTON_LEFT && pointer->is_down && !pointer->has_dragged)
            magnification = CLICK_ZOOM;
        pointer->is_down &= button != BUTTON_LEFT;
        break;
    case GST_NAVIGATION_EVENT_MOUSE_SCROLL:
        gst_navigation_event_parse_mouse_scroll_event(event, &x, &y, NULL, &turn);
        magnification = pow(WHEEL_ZOOM, CLAMP(turn, -4, 4));
        break;
    default:
        break;
    }
    /* The point under the pointer stays there. */
    const double share = (1 - 1 / magnification) / width;
    *move = (GstSpateMove){(x - width / 2.0) * share, (height / 2.0 - y) * share, magnification};
    return magnification != 1;
}
