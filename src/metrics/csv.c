#include "metrics/csv.h"

#include "base/memory.h"
#include "base/text.h"

#include <string.h>
#include <unistd.h>

/* A spreadsheet would run what starts like a formula, and a terminal obey what is not text. */
void csv_text(const char *text)
{
    AUTO_FREE char *safe =
        text && isatty(STDOUT_FILENO) ? text_printable(text) : text_copy_or_null(text);

    fputs(safe && *safe && strchr("=+-@\t\r", *safe) ? "\"'" : "\"", stdout);
    text_write_escaped(stdout, safe, "\"", (const char *const[]){"\"\""});
    putchar('"');
}
