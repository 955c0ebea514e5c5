/* Cuts a forked child loose from whoever started jobcell. */
#pragma once

/* A session of its own, / as its folder, no descriptor but `keep` (or -1), default signals, and
 * syslog for its messages. `name` is what ps shows. */
void daemon_detach(const char *name, int keep);
