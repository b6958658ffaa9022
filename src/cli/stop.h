/* Ctrl-C, SIGTERM, SIGHUP and a closed pipe all ask a run to stop. If it has not stopped after a
 * second, it is cleaned up and ended by that signal. */
#ifndef SPATE_CLI_STOP_H
#define SPATE_CLI_STOP_H

#include <glib.h>

void stop_handle_signals(void);

/* Whether a signal has asked us to stop. */
gboolean interrupted(void);
/* The same, as the libraries' cancellation callback. */
int stop_is_asked(void *unused);

/* Removes the time limit, for a run that has something to save. */
void stop_wait_for_run(void);

/* Sets the function that another thread calls before a run is ended by force, or NULL for none. */
void stop_set_cleanup(void (*cleanup)(void *data), void *data);

/* For a run of a user's native code: from now on a crash is explained and cleaned up too. */
void stop_handle_crashes(void);

/* Ends the process by the signal, if there was one. */
void stop_if_interrupted(void);

#endif
