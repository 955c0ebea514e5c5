#include "queue/client/warning.h"

#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"

#include <err.h>
#include <stdarg.h>

void print_warning(const char *format, ...)
{
    char line[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    AUTO_FREE char *printable = text_printable(line);

    /* The queue's own commands are all `jobcell` to their user. */
    if (text_equal(program_invocation_short_name, "jobcell-queue"))
        log_line("warning: %s", line);
    else
        warnx("warning: %s", printable);
}

void print_warnings_in(const struct strings *answer)
{
    AUTO_STRINGS struct strings warnings = items_all(answer, "warning");

    STRINGS_EACH (warning, &warnings)
        print_warning("%s", warning);
}

void print_error(const char *command)
{
    AUTO_FREE char *message = text_printable(error_text());

    fprintf(stderr, "%s: error: %s\n", command, message);
}
