#include "slurm/shortcut.h"
#include "fuzz.h"

void fuzz(char *text, size_t length)
{
    AUTO_SHORTCUT struct shortcut found = {0};

    (void)length;
    if (!shortcut_parse(text, "7", 0, &found))
        return;

    AUTO_FREE char *followed = text_format("%s\nstate=\"stopping\"\n", text);

    expect(*found.mounts == '/' && *found.tmpdir == '/' && (!found.ipc || *found.ipc == '/'));
    expect(!shortcut_parse(followed, "7", 0, &(struct shortcut){0}));
    expect(!shortcut_parse(text, "7", 1, &(struct shortcut){0}));
}
