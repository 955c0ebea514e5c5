/* jobcell-yaml FILE NODE [--lenient]. It is a program of its own so that no job's launch loads
 * libyaml. */
#include "base/file.h"
#include "base/memory.h"
#include "slurm/yaml/translate.h"

#include <fcntl.h>

static int print_translation(const char *path, const char *node, bool is_lenient)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    AUTO_STRINGS struct strings lines = {0};
    size_t length = 0;

    if (fd < 0)
        return fail_errno("cannot open %s", path);

    AUTO_FREE char *text = file_read_fd(fd, path, LARGEST_YAML, &length);

    if (!text)
        return -1;
    if (yaml_translate(text, length, node, is_lenient, &lines) < 0)
        return fail_in("%s", path);
    STRINGS_EACH (line, &lines)
        puts(line);
    return fflush(stdout) == 0 ? 0 : fail_errno("cannot write the output");
}

int main(int argc, char **argv)
{
    if (argc != 3 && (argc != 4 || !text_equal(argv[3], "--lenient")))
        error_set(
            0, "usage: jobcell-yaml FILE NODE [--lenient]; see `jobcell config --slurm` instead");
    else if (print_translation(argv[1], argv[2], argc == 4) == 0)
        return 0;

    AUTO_FREE char *message = text_printable(error_text());

    fprintf(stderr, "%s\n", message);
    return 2;
}
