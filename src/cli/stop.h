/* Ctrl-C, SIGTERM, SIGHUP and a closed pipe all ask a run to stop. It has a moment to notice, and
 * is then cleaned up and ended by that signal wherever it stands. */
#ifndef SPATE_CLI_STOP_H
#define SPATE_CLI_STOP_H

#include <glib.h>

void stop_handle_signals(void);

/* Whether a signal has asked us to stop. */
gboolean interrupted(void);

/* For a run that has something to save: it gets as long as it needs. */
void stop_wait_for_run(void);

/* What to call, from another thread, before a run that has not noticed is ended. NULL for none. */
void stop_set_cleanup(void (*cleanup)(void *data), void *data);

/* Ends the process by the signal, if there was one. */
void stop_if_interrupted(void);

#endif
