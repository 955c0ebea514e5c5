/* One file of ssh's settings. */
#include "config/ssh_includes.h"
#include "fuzz.h"

void fuzz(char *text, size_t length)
{
    AUTO_STRINGS struct strings patterns = ssh_includes_parse(text);

    STRINGS_EACH (pattern, &patterns)
        expect(*pattern && strlen(pattern) < length && !strchr(pattern, '\n'));
}
