/* Processes that ignore TERM and never keep a PID for long: each forks, and its parent exits.
 * They give up after a minute, in case the test that started them cannot end them.
 *
 *   fork-storm [LINES]
 *
 * The fewer lines of descent share the CPUs, the shorter each process lives. */
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    long lines = argc > 1 ? strtol(argv[1], NULL, 10) : 4;
    time_t end = time(NULL) + 60;

    signal(SIGTERM, SIG_IGN);
    /* As process 1 of a namespace we get the orphans, whose zombies would use up the PIDs. */
    signal(SIGCHLD, SIG_IGN);
    for (int line = 0; line < lines; line++) {
        if (fork() != 0)
            continue;
        while (time(NULL) < end) {
            if (fork() > 0)
                _exit(0);
            setsid();
        }
        _exit(0);
    }
    sleep(60);
    return 0;
}
