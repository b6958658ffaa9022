/* spate-mpi: the process group is MPI's world. A thread of rank 0 deals out items and receives
 * reports. */
#include <mpi.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/cli.h"

enum {
    TAG_CLAIM,
    TAG_REPORT,
    TAG_LEAVE,
    /* MPI's own waits spin, which would take a core from the work. */
    NAP_MICROSECONDS = 200,
};

static process_group world;
static process_member member;
static MPI_Comm answers; /* separate, so that the dealer never receives its own answers */
static gboolean has_joined;
static GThread *dealer;
static int held_messages = -1, real_stderr = -1;
G_LOCK_DEFINE_STATIC(claiming);

static gboolean await(MPI_Comm channel, MPI_Status *status)
{
    for (int found = FALSE; !member.interrupted(); g_usleep(NAP_MICROSECONDS)) {
        /* The first probe may only fetch the message that the second finds. */
        for (int i = 0; i < 2 && !found; i++)
            MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, channel, &found, status);
        if (found)
            return TRUE;
    }
    return FALSE;
}

static int claim(int phase, int count)
{
    /* A lone input may be standard input, which only rank 0 has. */
    if (count == 0 || (count == 1 && world.rank > 0))
        return -1;
    int index = count;
    G_LOCK(claiming);
    MPI_Send(&phase, 1, MPI_INT, 0, TAG_CLAIM, MPI_COMM_WORLD);
    if (await(answers, MPI_STATUS_IGNORE))
        MPI_Recv(&index, 1, MPI_INT, 0, TAG_CLAIM, answers, MPI_STATUS_IGNORE);
    G_UNLOCK(claiming);
    return index < count ? index : -1;
}

static void send_report(const report *item)
{
    if (member.interrupted())
        return; /* the dealer may be gone */
    g_autoptr(GString) packed = g_string_new(NULL);
    /* The outcome goes as a letter, since a zero ends the message. */
    g_string_printf(packed, "%c%s%c%s", 'b' + item->outcome, item->message, '\0', item->json);
    MPI_Send(packed->str, (int)packed->len + 1, MPI_CHAR, 0, TAG_REPORT, MPI_COMM_WORLD);
}

static void receive_report(const MPI_Status *status)
{
    int size = 0;
    MPI_Get_count(status, MPI_CHAR, &size);
    g_autofree char *packed = g_malloc((gsize)size);
    MPI_Recv(packed, size, MPI_CHAR, status->MPI_SOURCE, TAG_REPORT, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    member.receive(member.data, &(report){*packed - 'b', packed + 1, packed + strlen(packed) + 1});
}

static gpointer deal(gpointer unused)
{
    int next[GROUP_PHASES] = {0}, phase = 0;
    MPI_Status status;
    for (int present = world.size; present > 0 && await(MPI_COMM_WORLD, &status);) {
        if (status.MPI_TAG == TAG_REPORT) {
            receive_report(&status);
            continue;
        }
        MPI_Recv(&phase, 1, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        if (status.MPI_TAG == TAG_LEAVE)
            present--;
        else
            MPI_Send(&(int){next[phase]++}, 1, MPI_INT, status.MPI_SOURCE, TAG_CLAIM, answers);
    }
    return NULL;
}

static void leave(void)
{
    MPI_Send(NULL, 0, MPI_INT, 0, TAG_LEAVE, MPI_COMM_WORLD);
    if (dealer)
        g_thread_join(dealer);
}

/* Until they join, all ranks would print the same messages, so only rank 0's are shown. */
static void hold_messages(void)
{
    real_stderr = dup(STDERR_FILENO);
    held_messages = memfd_create("messages", MFD_CLOEXEC);
    dup2(held_messages, STDERR_FILENO);
    dup2(held_messages, STDOUT_FILENO);
}

static void release_messages(gboolean shows)
{
    dup2(real_stderr, STDERR_FILENO);
    char text[4096] = {0};
    if (shows && pread(held_messages, text, sizeof(text) - 1, 0) >= 0)
        fprintf(stderr, "spate: rank %d, on %s, cannot start:\n%s", world.rank, g_get_host_name(),
                text);
}

/* `joiner` is NULL for a rank that has ended before it had a worklist. */
static gboolean join(const process_member *joiner)
{
    has_joined = TRUE;
    char digest[65] = {0};
    g_strlcpy(digest, joiner ? joiner->digest : "", sizeof(digest));
    MPI_Bcast(digest, sizeof(digest), MPI_CHAR, 0, MPI_COMM_WORLD);
    int first_odd = joiner && g_str_equal(digest, joiner->digest) ? world.size : world.rank;
    MPI_Allreduce(MPI_IN_PLACE, &first_odd, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (world.rank == first_odd && joiner)
        fprintf(stderr, "spate: it finds other files to do than rank 0; all ranks need the same IN "
                        "and OUT, on a shared file system\n");
    if (world.rank > 0)
        release_messages(world.rank == first_odd);
    if (!joiner || first_odd < world.size)
        return FALSE;
    member = *joiner;
    if (world.rank == 0)
        dealer = g_thread_new("spate-dealer", deal, NULL);
    return TRUE;
}

static void finish(void)
{
    /* mpirun may end us as soon as another rank has returned a failure. */
    fflush(stdout);
    if (!has_joined)
        join(NULL);
    MPI_Comm_free(&answers);
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    reserve_standard_streams();
    int threading = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &threading);
    if (threading < MPI_THREAD_MULTIPLE) {
        fprintf(stderr, "spate: this MPI was built without MPI_THREAD_MULTIPLE\n");
        MPI_Finalize();
        return EXIT_INPUT_FAILED;
    }
    world = (process_group){.join = join, .claim = claim, .send = send_report, .leave = leave};
    MPI_Comm machine;
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.size);
    MPI_Comm_dup(MPI_COMM_WORLD, &answers);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &world.local_rank);
    MPI_Comm_size(machine, &world.local_size);
    MPI_Comm_free(&machine);
    if (world.rank > 0)
        hold_messages();

    atexit(finish); /* --help exits from within */
    const int status = dispatch(argc, argv, &world);
    return world.rank == 0 ? status : EXIT_DONE;
}
