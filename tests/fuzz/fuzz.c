#include "fuzz.h"

#include "linux/tree.h"

#include <stdint.h>

static char folder[] = "/tmp/jobcell-fuzz.XXXXXX";

static void remove_folder(void)
{
    progress_count progress = 0;

    tree_delete(folder, &progress);
}

const char *fuzz_folder(void)
{
    static bool made;

    if (!made)
        expect(mkdtemp(folder) && atexit(remove_folder) == 0);
    made = true;
    return folder;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    AUTO_FREE char *text = memcpy(memory_zeroed(length + 1), bytes, length);

    fuzz(text, length);
    return 0;
}
