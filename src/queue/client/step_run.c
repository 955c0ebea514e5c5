#include "queue/client/step_run.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "linux/event.h"
#include "linux/machine.h"
#include "linux/signals.h"
#include "queue/client/client.h"
#include "queue/client/console.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

struct session {
    const struct step_run *run;
    struct console console;
    struct duty duty;
    char *number; /* once it has started */
    bool has_waited;
    int64_t last_interrupt;
};

static void tell_of_wait(struct session *session, const char *reason)
{
    if (!TAKE_AND_LEAVE(session->has_waited, true) && !session->run->is_quiet)
        console_say(&session->console, session->run->speaker,
                    "Job %s step creation temporarily disabled, retrying (%s)", session->run->job,
                    reason);
}

/* As in Slurm, a second Ctrl-C within a second ends a step that bears the first. */
static bool is_meant_to_end(struct session *session, int number)
{
    if (number != SIGINT)
        return number == SIGTERM || number == SIGHUP || number == SIGQUIT;
    return session->run->ends_on_interrupt ||
           clock_now() - TAKE_AND_LEAVE(session->last_interrupt, clock_now()) < SECOND;
}

static void take_signal(struct session *session, int number)
{
    AUTO_FREE char *text = text_format("%d", number);

    if (console_take_signal(&session->console, number) || !signal_is_fatal(number))
        return;
    if (!session->number) {
        console_close(&session->console);
        signal_accept(number);
    }
    attachment_tell(session->console.attachment.near,
                    is_meant_to_end(session, number) ? "end" : "signal", text);
}

static void attend(void *context)
{
    struct session *session = context;
    struct signalfd_siginfo info;

    while (read(session->duty.fds[0], &info, sizeof info) == sizeof info)
        take_signal(session, (int)info.ssi_signo);
}

static int take_news(struct session *session, const struct strings *message)
{
    const struct step_run *run = session->run;
    const struct console *console = &session->console;
    const char *ending = items_text(message, "ending", NULL);

    if (items_text(message, "waiting", NULL))
        tell_of_wait(session, items_text(message, "waiting", ""));
    if (ending)
        console_say(console, run->speaker, "error: %s", ending);
    if (items_text(message, "out_of_memory", NULL))
        console_say(console, run->speaker, "error: StepId=%s.%s: Out Of Memory", run->job,
                    session->number);
    if (!items_text(message, "started", NULL))
        return 0;
    text_replace(&session->number, text_copy(items_text(message, "started", "")));
    if (session->has_waited && !run->is_quiet)
        console_say(console, run->speaker, "Step created for StepId=%s.%s", run->job,
                    session->number);
    return console_begin(&session->console);
}

/* Fails with EAGAIN if we are to ask again. */
static int follow(struct session *session)
{
    int line = session->console.attachment.near;

    for (;;) {
        AUTO_STRINGS struct strings message = {0};
        int heard = attachment_hear(line, &message);

        if (heard < 0)
            return fail_with(session->number ? 0 : EAGAIN, "the step's supervisor has died");
        if (heard == 0)
            event_wait(line, POLLIN, NEVER);
        if (items_text(&message, "exit_code", NULL))
            return (int)items_number(&message, "exit_code", 1);
        if (items_text(&message, "crowded", NULL))
            return fail_with(EAGAIN, "%s", items_text(&message, "crowded", ""));
        if (items_text(&message, "refusal", NULL))
            return fail("%s", items_text(&message, "refusal", ""));
        if (take_news(session, &message) < 0)
            return -1;
    }
}

static int try_once(struct session *session)
{
    static const int own[] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
    const struct step_run *run = session->run;
    struct console *console = &session->console;
    int result = run->passes_terminal ? attachment_open(&console->attachment, own)
                                      : console_open(console, run->with_terminal);

    if (result == 0)
        result = client_start_step(run->job, run->request, console->attachment.far);
    close_fd(&console->attachment.far);
    if (result == 0)
        result = follow(session);

    const struct error cause = *error_current();

    console_close(console);
    *error_current() = cause;
    return result;
}

int step_run(const struct step_run *run)
{
    AUTO_CLOSE int signals = signals_intercept();
    struct session session = {run, NO_CONSOLE, .last_interrupt = -SECOND};
    bool may_wait = items_number(run->request, "patience", -1) < 0;
    int status = -1;

    if (signals < 0)
        return -1;
    session.duty = (struct duty){.fds = {signals, -1}, .attend = attend, .context = &session};
    event_set_duty(&session.duty);
    while ((status = try_once(&session)) < 0 && error_code() == EAGAIN && may_wait) {
        tell_of_wait(&session, error_text());
        event_wait_readable(-1, clock_now() + SECOND + machine_random() % (2 * SECOND));
    }
    event_set_duty(NULL);
    if (status < 0 && !session.number)
        error_prefix("Unable to create step for job %s", run->job);
    free(session.number);
    return status;
}
