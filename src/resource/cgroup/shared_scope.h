/* A scope that root's cells share, on version 2. Starting one takes several times as long as the
 * rest of a launch, so it stays for a little while after its last cell.
 *
 *     SLICE/jobcell-cells-XXXXXXXX.scope/anchor
 *                                       /cells/[caller-N/...]jobcell-NAME
 *
 * It is in the caller's slice, and so under that slice's limits. It belongs to no cell, and no
 * sweep has to know of it: its anchor ends by itself, and systemd then removes it. */
#pragma once

/* Finds or starts one for a caller in the cgroup `caller`, beneath the hierarchy's `mount`, and
 * sets `cells`. Returns a descriptor: until that is closed, the scope and its mirrors stay, even if
 * there is no cell in them. */
int shared_scope_enter(const char *mount, const char *caller, char **cells);

/* The life of its anchor. */
int shared_scope_anchor(void);
