#include "queue/client/console.h"

#include "base/memory.h"
#include "linux/fds.h"
#include "linux/signals.h"

#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Nothing says when a process has come to the foreground without having been stopped. */
#define BACKGROUND_PAUSE_MS 200

static bool is_in_foreground(void)
{
    pid_t group = tcgetpgrp(STDIN_FILENO);

    return group < 0 || group == getpgrp();
}

static void copy_size(const struct console *console)
{
    struct winsize size;

    if (console->has_terminal && ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
        ioctl(console->relayed, TIOCSWINSZ, &size);
}

/* Returns the job's end. */
static int open_terminal(struct console *console)
{
    struct termios modes;

    console->relayed = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);

    int inner = console->relayed >= 0 && unlockpt(console->relayed) == 0
                    ? ioctl(console->relayed, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)
                    : -1;

    if (inner < 0)
        return fail_errno("cannot make a terminal");
    console->has_terminal = true;
    copy_size(console);
    /* In the background we would get the modes of the shell's line editor. */
    if (is_in_foreground() && tcgetattr(STDIN_FILENO, &modes) == 0)
        tcsetattr(inner, TCSANOW, &modes);
    return inner;
}

static int open_pipe(struct console *console)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");
    console->relayed = ends[1];
    fcntl(console->relayed, F_SETFL, O_NONBLOCK);
    return ends[0];
}

int console_open(struct console *console, bool with_terminal)
{
    int fds[] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
    AUTO_CLOSE int inner = -1;

    *console = NO_CONSOLE;
    if (with_terminal || isatty(STDIN_FILENO)) {
        inner = fds[STDIN_FILENO] = with_terminal ? open_terminal(console) : open_pipe(console);
        if (inner < 0)
            return -1;
    }
    if (with_terminal)
        fds[STDOUT_FILENO] = inner;
    if (with_terminal && isatty(STDERR_FILENO))
        fds[STDERR_FILENO] = inner;
    return attachment_open(&console->attachment, fds);
}

/* It is cancelled rather than asked to stop, since the job may never read what it is writing. */
static void *carry_input(void *context)
{
    struct console *console = context;
    static char bytes[4096];

    for (;;) {
        poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, -1);
        if (!is_in_foreground()) {
            poll(NULL, 0, BACKGROUND_PAUSE_MS);
            continue;
        }

        ssize_t got = read(STDIN_FILENO, bytes, sizeof bytes);

        if (got < 0 && (errno == EAGAIN || !is_in_foreground()))
            continue;
        if (got <= 0 || fds_write_waiting(console->relayed, bytes, (size_t)got) < 0)
            break;
    }
    if (!console->has_terminal)
        close(TAKE_FD(console->relayed));
    return NULL;
}

static void *carry_output(void *context)
{
    const struct console *console = context;
    struct pollfd fds[] = {{console->relayed, POLLIN}, {console->output.stop, POLLIN}};
    char bytes[4096];

    for (;;) {
        poll(fds, LENGTH(fds), -1);

        ssize_t got = read(console->relayed, bytes, sizeof bytes);

        if (got > 0)
            fds_write_waiting(STDOUT_FILENO, bytes, (size_t)got);
        else if (fds[1].revents || got == 0 || errno != EAGAIN)
            return NULL;
    }
}

static void make_raw(struct console *console)
{
    if (!console->has_terminal || console->is_raw || !is_in_foreground() ||
        tcgetattr(STDIN_FILENO, &console->cooked) < 0)
        return;

    struct termios raw = console->cooked;

    cfmakeraw(&raw);
    console->is_raw = tcsetattr(STDIN_FILENO, TCSANOW, &raw) == 0;
}

static void make_cooked(struct console *console)
{
    if (TAKE_AND_LEAVE(console->is_raw, false))
        tcsetattr(STDIN_FILENO, TCSANOW, &console->cooked);
}

int console_begin(struct console *console)
{
    if (console->relayed < 0 || console->input.is_running)
        return 0;
    make_raw(console);
    copy_size(console);
    if (console->has_terminal && attendant_start(&console->output, carry_output, console) < 0)
        return -1;
    return attendant_start(&console->input, carry_input, console);
}

void console_close(struct console *console)
{
    attendant_cancel(&console->input);
    attendant_stop(&console->output);
    make_cooked(console);
    close_fd(&console->relayed);
    attachment_close(&console->attachment);
}

bool console_take_signal(struct console *console, int number)
{
    if (number == SIGTSTP) {
        make_cooked(console);
        signal_accept(SIGTSTP);
    }
    if (number != SIGTSTP && number != SIGCONT && number != SIGWINCH)
        return false;
    if (console->input.is_running)
        make_raw(console);
    copy_size(console);
    return true;
}

void console_say(const struct console *console, const char *speaker, const char *format, ...)
{
    AUTO_FREE char *line = NULL;
    va_list arguments;

    va_start(arguments, format);
    if (vasprintf(&line, format, arguments) < 0)
        line = NULL;
    va_end(arguments);

    AUTO_FREE char *printable = text_printable(memory_checked(line));

    fprintf(stderr, "%s: %s%s\n", speaker, printable,
            console->is_raw && isatty(STDERR_FILENO) ? "\r" : "");
}
