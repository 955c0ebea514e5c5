#include "queue/compat/warning.h"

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

    warnx("warning: %s", printable);
}
