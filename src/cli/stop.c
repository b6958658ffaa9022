#include "cli/stop.h"

#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum {
    GRACE_MICROSECONDS = 1000000,
    CRASH_CLEANUP_SECONDS = 5,
};

static atomic_int stop_signal;
static atomic_llong stop_time;
static atomic_bool waits_for_run, has_crashed;
static sem_t signalled;

static void (*cleanup_function)(void *data);
static void *cleanup_data;
G_LOCK_DEFINE_STATIC(cleanup);

gboolean interrupted(void)
{
    return stop_signal != 0;
}

int stop_is_asked(void *unused)
{
    return interrupted();
}

void stop_wait_for_run(void)
{
    waits_for_run = TRUE;
}

void stop_set_cleanup(void (*cleanup)(void *data), void *data)
{
    G_LOCK(cleanup);
    cleanup_function = cleanup;
    cleanup_data = data;
    G_UNLOCK(cleanup);
}

static void end_by(int number)
{
    signal(number, SIG_DFL);
    kill(getpid(), number);
}

/* A second signal ends the process at once, but only if it comes well after the first. One stop
 * often brings several: timeout(1) signals the process and then its group. */
static void on_signal(int number)
{
    const gint64 now = g_get_monotonic_time();
    if (atomic_compare_exchange_strong(&stop_time, &(long long){0}, now)) {
        stop_signal = number;
        sem_post(&signalled);
    } else if ((number == SIGINT || number == SIGTERM) && now - stop_time > GRACE_MICROSECONDS) {
        end_by(number);
    }
}

static gpointer watch(gpointer unused)
{
    while (sem_wait(&signalled) != 0)
        continue;
    if (!has_crashed)
        g_usleep(GRACE_MICROSECONDS);
    if (waits_for_run && !has_crashed)
        return NULL;
    G_LOCK(cleanup);
    if (cleanup_function)
        cleanup_function(cleanup_data);
    end_by(stop_signal);
    return NULL;
}

void stop_handle_signals(void)
{
    sem_init(&signalled, 0, 0);
    GThread *watcher = g_thread_try_new("spate-stop", watch, NULL, NULL);
    if (watcher)
        g_thread_unref(watcher);

    const struct sigaction stop = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    struct sigaction hangup;
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGPIPE, &stop, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* not under nohup */
        sigaction(SIGHUP, &stop, NULL);
    /* A write past the file size limit should fail like one to a full disk. */
    signal(SIGXFSZ, SIG_IGN);
}

/* The watcher cleans up and ends the process, unless the crash has broken what it needs. */
static void on_crash(int number)
{
    static const char message[] =
        "spate: the kernel crashed; check its subscripts and its divisions of integers\n";
    if (!atomic_exchange(&has_crashed, TRUE)) {
        (void)!write(STDERR_FILENO, message, sizeof(message) - 1);
        stop_signal = number;
        sem_post(&signalled);
    }
    sleep(CRASH_CLEANUP_SECONDS);
    end_by(number);
}

void stop_handle_crashes(void)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    const struct sigaction crash = {.sa_handler = on_crash};
    for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++)
        sigaction(crashes[i], &crash, NULL);
}

void stop_if_interrupted(void)
{
    if (!interrupted())
        return;
    fflush(stdout);
    end_by(stop_signal);
}
