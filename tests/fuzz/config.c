#include "config/config.h"
#include "base/file.h"
#include "base/path.h"
#include "fuzz.h"

#include <fcntl.h>

void fuzz(char *text, size_t length)
{
    AUTO_FREE char *path = path_join(fuzz_folder(), "jobcell.conf");
    AUTO_CLOSE int fd = file_open_private(path, O_WRONLY | O_CREAT | O_TRUNC);
    struct config config;

    /* It has no business with this machine's other files. */
    if (strcasestr(text, "include") && strchr(text, '/'))
        return;
    expect(file_write_all(fd, text, length) == 0 && setenv("JOBCELL_CONFIG", path, 1) == 0);
    if (config_load(&config, "gpu07") == 0)
        expect(*config.state_dir == '/' && config.kill_timeout > 0);
    config_free(&config);
}
