#include "fuzz.h"
#include "slurm/yaml/translate.h"

void fuzz(char *text, size_t length)
{
    AUTO_STRINGS struct strings lines = {0};

    if (yaml_translate(text, length, "n3", length % 2, &lines) < 0)
        return;
    STRINGS_EACH (line, &lines)
        expect(!strpbrk(line, "\r\n"));
}
