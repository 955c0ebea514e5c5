/* What stands between the user's terminal and a job or step, which is in another session.
 *
 * With a terminal of its own, it gets a pseudo-terminal, and ours is raw meanwhile. Without, it
 * gets our descriptors, but a pipe for a terminal that is our input: it would read that even while
 * the shell does. */
#pragma once

#include "job/attachment.h"
#include "linux/attendant.h"

#include <termios.h>

struct console {
    struct attachment attachment;
    bool has_terminal;
    int relayed; /* our end of the pseudo-terminal or the pipe, or -1 */
    bool is_raw;
    struct termios cooked;
    struct attendant input;
    struct attendant output;
};
#define NO_CONSOLE ((struct console){NO_ATTACHMENT, .relayed = -1})

/* All signals must be blocked. */
int console_open(struct console *console, bool with_terminal);
/* Once the other end has taken its descriptors: keys are the job's from then on. */
int console_begin(struct console *console);
/* Shows what is left of the output, and gives the terminal back as it was. */
void console_close(struct console *console);
#define AUTO_CONSOLE __attribute__((cleanup(console_close)))

/* Deals with a change of size, a stop and a continuation. Returns false for any other signal. */
bool console_take_signal(struct console *console, int number);
/* Prints "SPEAKER: LINE" on standard error, also while that is raw. */
void console_say(const struct console *console, const char *speaker, const char *format, ...)
    PRINTF_LIKE(3);
