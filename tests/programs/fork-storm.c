/* Processes that ignore TERM and never keep a PID for long: each forks, and its parent exits.
 * They give up after a minute, in case the test that started them cannot end them. */
#include <signal.h>
#include <time.h>
#include <unistd.h>

int main(void)
{
    time_t end = time(NULL) + 60;

    signal(SIGTERM, SIG_IGN);
    for (int line = 0; line < 4; line++) {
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
