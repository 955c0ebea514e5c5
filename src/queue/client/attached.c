#include "queue/client/attached.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "linux/event.h"
#include "linux/signals.h"
#include "queue/client/client.h"
#include "queue/client/console.h"
#include "queue/wire.h"

#include <inttypes.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* A job that starts at once has started by then, unless the machine is slow. */
#define FIRST_LOOK (SECOND / 2)

struct stand_in {
    const struct manner *manner;
    char *job;
    struct console console;
    struct duty duty;
    int64_t submitted; /* clock_now */
    bool is_known_to_wait;
    bool has_started;
    bool has_given_up;
};

#define SAY(stand_in, ...)                                                                         \
    ((stand_in)->manner->speaker                                                                   \
         ? console_say(&(stand_in)->console, (stand_in)->manner->speaker, __VA_ARGS__)             \
         : (void)0)

static bool is_pending(const struct stand_in *stand_in)
{
    AUTO_STRINGS struct strings job = {0};

    return client_read_job(stand_in->job, &job) == 0 &&
           text_equal(items_text(&job, "state", NULL), "PENDING");
}

static void mind_wait(struct stand_in *stand_in)
{
    const struct manner *manner = stand_in->manner;
    int64_t waited = clock_now() - stand_in->submitted;

    if (stand_in->has_started || stand_in->has_given_up || waited < FIRST_LOOK)
        return;
    if (waited >= manner->patience && is_pending(stand_in)) {
        stand_in->has_given_up = client_ask("cancel", stand_in->job, NULL, NULL) == 0;
    } else if (manner->speaker && !stand_in->is_known_to_wait && is_pending(stand_in)) {
        stand_in->is_known_to_wait = true;
        if (manner->announces_grant)
            SAY(stand_in, "Pending job allocation %s", stand_in->job);
        SAY(stand_in, "job %s queued and waiting for resources", stand_in->job);
    }
    stand_in->duty.pulse =
        manner->patience != NEVER || (manner->speaker && !stand_in->is_known_to_wait);
}

static void hear_of_start(struct stand_in *stand_in)
{
    AUTO_STRINGS struct strings message = {0};

    if (attachment_hear(stand_in->console.attachment.near, &message) <= 0 ||
        TAKE_AND_LEAVE(stand_in->has_started, true))
        return;
    stand_in->duty.pulse = false;
    if (stand_in->is_known_to_wait)
        SAY(stand_in, "job %s has been allocated resources", stand_in->job);
    if (stand_in->manner->announces_grant)
        SAY(stand_in, "Granted job allocation %s", stand_in->job);
    if (console_begin(&stand_in->console) < 0)
        console_say(&stand_in->console, "jobcell", "%s", error_text());
}

static void take_signal(struct stand_in *stand_in, int number)
{
    AUTO_STRINGS struct strings details = {0};
    bool is_for_job = number == SIGINT || number == SIGUSR1 || number == SIGUSR2;

    if (console_take_signal(&stand_in->console, number) || !signal_is_fatal(number))
        return;
    if (is_for_job && stand_in->manner->passes_signals && stand_in->has_started) {
        items_add_number(&details, "signal", number);
        items_add_number(&details, "audience", TO_SCRIPT);
        if (client_ask("signal", stand_in->job, &details, NULL) == 0)
            return;
    }
    console_close(&stand_in->console);
    signal_accept(number);
}

static void attend(void *context)
{
    struct stand_in *stand_in = context;
    const struct error cause = *error_current();
    struct signalfd_siginfo info;

    /* What follows asks the daemon, and so waits too. */
    event_set_duty(NULL);
    hear_of_start(stand_in);
    while (read(stand_in->duty.fds[0], &info, sizeof info) == sizeof info)
        take_signal(stand_in, (int)info.ssi_signo);
    mind_wait(stand_in);
    event_set_duty(&stand_in->duty);
    *error_current() = cause;
}

static int await(struct stand_in *stand_in)
{
    AUTO_CLOSE int signals = signals_intercept();

    if (signals < 0 || console_open(&stand_in->console, stand_in->manner->with_terminal) < 0) {
        const struct error cause = *error_current();

        client_ask("cancel", stand_in->job, NULL, NULL);
        *error_current() = cause;
        return -1;
    }
    stand_in->duty = (struct duty){.fds = {signals, stand_in->console.attachment.near},
                                   .pulse = true,
                                   .attend = attend,
                                   .context = stand_in};
    event_set_duty(&stand_in->duty);

    int status = client_wait(stand_in->job, stand_in->console.attachment.far);

    event_set_duty(NULL);
    hear_of_start(stand_in);
    return status;
}

int attached_run(struct spec *spec, const struct manner *manner)
{
    spec->attached = true;

    int64_t id = client_submit(spec);

    if (id < 0)
        return manner->speaker ? fail_in("Unable to allocate resources") : -1;

    AUTO_FREE char *job = text_format("%" PRId64, id);
    struct stand_in stand_in = {manner, job, NO_CONSOLE, .submitted = clock_now()};
    int status = await(&stand_in);

    console_close(&stand_in.console);
    if (stand_in.has_given_up)
        return fail("Unable to allocate resources: Requested nodes are busy");
    if (status >= 0 && !stand_in.has_started)
        SAY(&stand_in, "Job allocation %s has been revoked", job);
    else if (status >= 0 && manner->announces_grant)
        SAY(&stand_in, "Relinquishing job allocation %s", job);
    return status;
}
